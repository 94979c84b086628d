"""The commands that write and check audit bundles."""

import os
import sys
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from brierboard.cli.bootstrap import start_django
from brierboard.cli.output import write_file
from brierboard.loading import frozen_imports
from markets.domain.errors import Conflict, Refused

ATTEMPTS = 60


def export(slug: str, file: Annotated[Path, Argument(metavar="FILE.zip")]) -> None:
    """Write a tournament's audit bundle."""
    start_django()
    from markets.models import Tournament
    from scoring.audit.writing import BEING_RESCORED, build_bundle
    from scoring.pipeline.rescoring import rescore

    tournament = Tournament.objects.filter(slug=slug).first()
    if tournament is None:
        raise Refused(None, f"There is no tournament '{slug}'.")
    for _ in range(ATTEMPTS):
        # There may be no worker running, and a bundle must hold boards that match its logs.
        rescore(tournament.pk)
        try:
            return write_file(file, build_bundle(tournament.pk))
        except Conflict:
            time.sleep(1)
    raise Refused(None, BEING_RESCORED)


def verify(
    file: Annotated[Path, Argument(metavar="FILE.zip", help="Or the folder that it was unzipped to.")],
    key: Annotated[str | None, Option(help="The instance's public key or its fingerprint, or a file with one.")] = None,
    receipt: Annotated[
        list[Path] | None, Option(help="A file with a receipt, or an API reply. Can be repeated.")
    ] = None,
    since: Annotated[
        Path | None, Option(metavar="OLD.zip", help="An earlier bundle, to which this one must only add.")
    ] = None,
) -> None:
    """Check a bundle's hashes and signature, and recompute its boards. Exits 1 on any difference."""
    with frozen_imports():
        from markets.domain.signing import fingerprint
        from markets.files.bundle import Bundle, Mismatch
        from markets.files.decoding.sources import InputFile
        from scoring.audit.boards import check_boards
        from scoring.audit.changes_file import check_changes
        from scoring.audit.continuity import check_continuity
        from scoring.audit.opened_bundle import OpenedBundle, check_key
        from scoring.audit.receipts import check_receipt, receipts_in
        from scoring.audit.rounds import check_rounds
        from scoring.presenting.terminal import print_notes

    receipts = [each for path in receipt or [] for each in receipts_in(path.name, InputFile.at(path).data)]
    try:
        bundle = Bundle.of(InputFile.at(file))
        if key is None:
            print(f"Signed by {fingerprint(bundle.public_key)}.")
            print("Anyone can sign a bundle: compare that with the instance's /api/v1/key/, or give --key.")
        else:
            check_key(bundle, InputFile.at(Path(key)).data.decode(errors="replace") if os.path.isfile(key) else key)  # noqa: PTH113
            print("Signed by the key that you gave.")
        record = OpenedBundle(bundle)
        print_notes((check_receipt(record, each) for each in receipts), sys.stdout)
        print_notes(check_rounds(record), sys.stdout)
        print_notes(check_boards(record), sys.stdout)
        print_notes(check_changes(record), sys.stdout)
        if since:
            print_notes(check_continuity(OpenedBundle(Bundle.of(InputFile.at(since))), record), sys.stdout)
    except Mismatch as mismatch:
        print_notes([f"FAILED. {mismatch}"], sys.stderr)
        raise Exit(1) from None
    print("OK")
