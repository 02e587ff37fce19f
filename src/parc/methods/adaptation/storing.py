"""Under which names a state's arrays hold what was learnt by adaptation."""

from parc.storage.arrays import Arrays

ANY_LANGUAGE = "any"  # the adapter for rows whose language has none of its own
CORRECTION = "correction/"
ADAPTER = "adapter/"


def adapter_name(language: str) -> str:
    return f"{ADAPTER}{language}/"


def adapters_in(arrays: Arrays) -> Arrays:
    return {name: array for name, array in arrays.items() if name.startswith(ADAPTER)}


def adapted_languages(arrays: Arrays) -> list[str]:
    return sorted({name.split("/")[1] for name in arrays if name.startswith(ADAPTER)})
