"""The database in which Procrastinate keeps an app's jobs."""

from jobcompat.extract.python.analysis.app_settings import AppSettings
from jobcompat.extract.python.analysis.environment import unless_overridden
from jobcompat.extract.python.analysis.names import outside
from jobcompat.extract.python.analysis.project import Project
from jobcompat.frameworks.addresses import of_call, of_djangos_database

_CONNECTORS = ("Psycopg", "SyncPsycopg", "Psycopg2", "SQLAlchemyPsycopg2", "Aiopg")


def addresses(project: Project) -> set[str]:
    """Those of its connectors, and that of Django's database where the app uses that."""
    calls = AppSettings(project).calls(*(f"{each}Connector" for each in _CONNECTORS))
    found = {
        each for call in calls if outside(call.func).startswith("procrastinate.") for each in of_call(call)
    }
    if any("procrastinate.contrib.django" in module.text for module in project.modules):
        aliases = map(unless_overridden, AppSettings(project).named("PROCRASTINATE_DATABASE_ALIAS"))
        found |= of_djangos_database(project, "procrastinate", map(str, aliases))
    return found
