"""A hub's model-metadata folder, which has a YAML file for each model."""

import yaml

from markets.domain.attributes import Attributes, read_attributes
from markets.domain.errors import Refused
from markets.files.decoding.sources import Source
from markets.files.layouts.given import Given
from markets.files.layouts.published import Findings

FOLDER, SUFFIXES = "model-metadata", (".yml", ".yaml")
LARGEST_FILE = 2**16


def read_model_attributes(given: Given, models: set[str], findings: Findings) -> dict[str, Attributes]:
    """Read the models' attributes from the hub's model-metadata folder.

    No score depends on these, so one team's broken file stops nobody.
    """
    files = [file for file in given.files if file.path.parent.name == FOLDER and file.path.suffix.lower() in SUFFIXES]
    found = {}
    # A repository may hold archives and test hubs further down.
    for file in sorted(files, key=lambda file: len(file.path.parts)):
        if file.path.stem in models and file.path.stem not in found:
            try:
                found[file.path.stem] = _read_metadata(file)
            except (yaml.YAMLError, RecursionError, Refused):
                findings.count(f"Could not read {{}} file(s) in {FOLDER}.")
    return found


def _read_metadata(file: Source) -> Attributes:
    data = file.data
    # This loader makes only text, lists and mappings.
    document = yaml.load(data, yaml.BaseLoader) if len(data) <= LARGEST_FILE else None
    if not isinstance(document, dict) or not isinstance(document.get("team_name", ""), str):
        raise Refused(None, "It does not describe a model.")
    return read_attributes({"organisation": document.get("team_name")})
