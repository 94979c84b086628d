from collections.abc import Iterable, Mapping
from dataclasses import replace

from markets.domain.attributes import Attributes, read_attributes
from markets.files.attributes.listings import _read_rows
from markets.files.cells.spelling import folded
from markets.files.dataset import Dataset
from markets.files.errors import quoted
from markets.files.options import ReadOptions
from markets.files.problems import Problems
from markets.files.table import Table


def add_attributes(dataset: Dataset, by_name: Mapping[str, Attributes]) -> Dataset:
    """Add attributes to the dataset's forecasters, overriding any of the same names."""
    if not by_name:
        return dataset
    stated = {folded(name): attributes for name, attributes in by_name.items()}
    forecasters = [
        person._replace(attributes=read_attributes(stated.get(folded(person.name), {}), person.attributes))
        for person in dataset.forecasters
    ]
    return replace(dataset, forecasters=forecasters)


def apply_listings(dataset: Dataset, listings: Iterable[Table], options: ReadOptions) -> Dataset:
    for table in listings:
        problems = Problems(options.skip_bad_rows)
        listed = _read_rows(table, problems)
        skipped = problems.refuse_or_report(is_any_left=True)
        present = {folded(person.name) for person in dataset.forecasters}
        absent = [each.name for each in listed if folded(each.name) not in present]
        note = f"Read {table.name} as the attributes of {len(listed) - len(absent):,} forecaster(s)."
        if absent:
            note += f" Left out {len(absent):,} with no forecast here: {quoted(absent)}."
        dataset = add_attributes(dataset, {each.name: each.attributes for each in listed})
        dataset = replace(dataset, notes=[*dataset.notes, note, *skipped])
    return dataset
