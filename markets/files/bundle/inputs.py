"""The one way in, for `score`, `import` and the admin's upload: an audit bundle, or any other files."""

from collections.abc import Mapping

from markets.files.bundle.format import MANIFEST, SIGNATURE, TOURNAMENT
from markets.files.bundle.reading import Bundle
from markets.files.dataset import Dataset, QuestionRow
from markets.files.errors import InputError
from markets.files.layouts import LAYOUTS
from markets.files.layouts.base import Layout
from markets.files.layouts.given import Given
from markets.files.options import ReadOptions
from markets.files.reader import InputFiles, read_dataset


class AuditBundle(Layout):
    def recognises(self, given: Given) -> bool:
        return any(len({MANIFEST, SIGNATURE, TOURNAMENT} & source.members.keys()) > 1 for source in given.forecasts)

    def read(self, given: Given) -> Dataset:
        source, *others = given.forecasts
        if others or given.questions:
            raise InputError("An audit bundle is read alone: it has its own questions and forecasts.")
        if given.options.where or given.options.outcomes or given.options.columns:
            raise InputError(f"{source.name}: an audit bundle is read whole, and as it is. To slice it, use --tag.")
        return Bundle.of(source).dataset(given.options.now)


# The bundle goes first, since its two CSV files would pass for an ordinary pair, and its signature go unchecked.
ALL_LAYOUTS = (AuditBundle(), *LAYOUTS)


def read_input(
    forecasts: InputFiles,
    questions: InputFiles = None,
    options: ReadOptions | None = None,
    known: Mapping[str, QuestionRow] | None = None,
) -> Dataset:
    """Read an audit bundle or any other files. `score`, `import` and uploads all start here."""
    return read_dataset(forecasts, questions, options, known, ALL_LAYOUTS)
