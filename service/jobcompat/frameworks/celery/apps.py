"""What the configuration of one Celery app, or of all, decides for its tasks."""

import ast
from collections.abc import Iterator
from functools import cached_property

from jobcompat.extract.model import Unknown
from jobcompat.extract.python.analysis.constants import stand_in
from jobcompat.extract.python.analysis.containers import keyword_entries, possible
from jobcompat.extract.python.analysis.names import Value, values
from jobcompat.extract.python.analysis.objects import own_class, sources_of, traced
from jobcompat.extract.python.code_digests import digest_of
from jobcompat.extract.python.encodings import stored_in
from jobcompat.extract.python.gaps import may_be_unset, stand_ins_for
from jobcompat.formats.call.type_hooks import Carried, TypeHook
from jobcompat.frameworks.addresses import (
    LOCAL,
    UNSTATED,
    addresses_of,
    are_fixed,
    stand_ins_at,
    stand_ins_for_default,
    stand_ins_for_variables,
)
from jobcompat.frameworks.celery.annotations import Annotations
from jobcompat.frameworks.celery.configuration import Configuration, OwnConfiguration, apps_behind
from jobcompat.frameworks.celery.routes import Routes
from jobcompat.frameworks.celery.serializers import Serializers
from jobcompat.frameworks.celery.transport import Transport
from jobcompat.frameworks.constructions import constructions
from jobcompat.frameworks.homes import Home

_URLS = ("broker_url", "broker_read_url", "broker_write_url")


class App:
    """It is read at once, since a factory has its arguments only now."""

    def __init__(self, configuration: Configuration) -> None:
        self.calls = configuration.apps
        self.routes = Routes(configuration)
        self.annotations = Annotations(configuration)
        self.serializers = Serializers(configuration)
        made = (each for app in configuration.apps for each in constructions(app, own_class(app)))
        given = (node for each in made for word, node in possible(keyword_entries(each)) if word == "broker")
        urls = [*given, *(each for name in _URLS for each in configuration.of_the_broker(name))]
        addresses = {each for url in urls for each in addresses_of(url)} - {UNSTATED}
        self._transport = Transport(configuration, urls)
        is_fixed = are_fixed(urls)
        if addresses and is_fixed and may_be_unset(urls):
            addresses.add(LOCAL)
        self.stand_ins = (*self._transport.stand_ins, *stand_ins_at("the broker", addresses, is_fixed))
        self.of_settings = (
            *stand_ins_for_variables(urls),
            *(each for url in urls for each in stand_ins_for_default(url)),
            # Without it, the settings that have its prefix no longer apply.
            *stored_in("the namespace of its settings", configuration.namespaces),
        )
        variables = (str(stand_in(url)) for url in urls if not addresses)
        self.home = Home(frozenset(addresses), frozenset([*variables, *map(str, self.routes.defaults)]))

    def of_queues(self, queues: set[str | Unknown]) -> Iterator[str]:
        """The stand-ins for a task's queues. Workers also declare the others that they read."""
        routes = self.routes
        yield from self._transport.of_queues(queues | routes.read, routes.declared, routes.defaults)
        for queue in queues:
            yield from stand_ins_for(f"the queue {queue}", routes.gaps.get(str(queue), ()))


class Apps:
    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration
        self._known: dict[tuple[Value, ...], App | None] = {}

    @cached_property
    def any(self) -> App:
        """For a task that does not show its app. It has the settings of all."""
        return App(self._configuration)

    def of(self, node: ast.AST) -> App | None:
        """None unless it is surely one that the source makes."""
        if (key := tuple(values(node))) not in self._known:
            is_one = len(sources := sources_of(node)) == 1 and sources[0] in self._configuration.apps
            found = traced(node, self._read) if is_one else []
            self._known[key] = found[0] if len(found) == 1 else None
        return self._known[key]

    def stand_ins(self, own: App, id: str) -> Iterator[str]:
        """An app that has no tasks, or sends by name, may send or run those of another."""
        for app in (each for each in self._helping if each.calls != own.calls):
            default, accepted = app.serializers.default, app.serializers.accepted
            stated = {*app.stand_ins, str(app.routes.queue(id)), *app.routes.stand_ins(id), *default}
            if stated | accepted != {"celery", "json"}:
                # A first one counts only if its jobs are elsewhere.
                carried: Carried = "perhaps sent" if {*app.stand_ins} <= {*own.stand_ins} else "sent"
                yield str(TypeHook("another app", digest_of([sorted(stated), sorted(accepted)]), carried))

    @cached_property
    def _helping(self) -> list[App]:
        def having(word: str) -> set[Value]:
            uses = (each for each in self._configuration.mentions(word) if isinstance(each, ast.Attribute))
            return {source for each in uses for source in apps_behind(each.value)}

        apart = having("task") - having("send_task")
        return [app for call in self._configuration.apps if call not in apart for app in self._read(call)]

    def _read(self, call: Value) -> list[App]:
        return [App(OwnConfiguration(self._configuration, call))] if isinstance(call, ast.Call) else []
