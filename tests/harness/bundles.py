"""Making, loading and tampering with audit bundles."""

import hashlib
import io
import json
import zipfile

from brierboard.importing.running import ImportPlan, import_dataset
from brierboard.importing.storing import known_questions
from markets.domain.signing import MANIFEST_CONTEXT, Signer
from markets.files.decoding.sources import InputFile
from markets.files.reader import read_input
from markets.models import Tournament
from scoring.audit.writing import build_bundle
from tests.harness.factories import rescored

OWN_KEY = Signer("11" * 32)


def bundle_of(tournament):
    rescored(tournament)
    return build_bundle(tournament.pk)


def load(data, slug, **plan):
    known = known_questions(Tournament.objects.filter(slug=slug).first())
    notes = import_dataset(read_input(InputFile("b.zip", data), known=known), ImportPlan(slug, **plan))
    return Tournament.objects.get(slug=slug), notes[0]


def files_in(data):
    return InputFile("b.zip", data).unpack()


def repacked(files, signer=None):
    """With the manifest's hashes redone and, given a signer, signed again."""
    manifest = json.loads(files["manifest.json"])
    manifest["files"] = {name: hashlib.sha256(files[name]).hexdigest() for name in manifest["files"]}
    manifest["public_key"] = signer.public_key if signer else manifest["public_key"]
    files = files | {"manifest.json": json.dumps(manifest).encode()}
    if signer:
        files["manifest.sig"] = signer.sign(MANIFEST_CONTEXT + files["manifest.json"])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for member, content in files.items():
            archive.writestr(member, content)
    return packed.getvalue()


def altered(data, name, old, new, signer=None):
    files = files_in(data)
    assert old.encode() in files[name]
    return repacked(files | {name: files[name].replace(old.encode(), new.encode(), 1)}, signer)


def with_record(data, edit, signer=OWN_KEY):
    """`edit` changes the contents of tournament.json in place."""
    files = files_in(data)
    record = json.loads(files["tournament.json"])
    edit(record)
    return repacked(files | {"tournament.json": json.dumps(record).encode()}, signer)
