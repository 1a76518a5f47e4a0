"""Names for JSON in annotations."""

from typing import Any, TypeAlias

# Any value that `json.loads` can give. A recursive union would need a cast at every look-up.
Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Json]
