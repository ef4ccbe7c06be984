"""Two releases in one text, where `«old¦new»` marks what differs."""

import re

OLD, NEW = r"\1", r"\2"


def side_of(text, side):
    return re.sub("«(.*?)¦(.*?)»", side, text, flags=re.DOTALL)
