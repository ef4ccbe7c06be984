"""Sets of JSON values, and the search for a member of one.

Every format says in these terms what a writer sends and what a reader takes. So each question about
a pair is one question here: is there a value in this set? No value is a proof, and a value is a witness.
"""
