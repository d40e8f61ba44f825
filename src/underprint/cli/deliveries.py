"""stamp --ledger: each recipient's copy of each input, recorded and then written.

This is the coordinator, and the only part that opens the ledger or writes a file. It decides what
is missing, has a copier from `ledger/copies.py` make it, and publishes the result.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

from underprint.api.master import StampOptions
from underprint.cli.batch import Batch, Outcome
from underprint.cli.failures import DONE, explain
from underprint.cli.outputs import (
    is_inside,
    is_same_file,
    make_folder,
    spare,
    stamp_summary,
    stamped_format,
    stamped_suffix,
)
from underprint.cli.terminal import tell
from underprint.errors import InputError, Remedy
from underprint.files import check_writable, write_whole
from underprint.ledger import Ledger, Record
from underprint.ledger.copies import Copy, Recipient, digest_of, open_copier, settings_of
from underprint.ledger.labels import check_label
from underprint.ledger.store import file_name
from underprint.pictures import is_large
from underprint.threads import Pool, core_count


class Deliveries:
    def __init__(
        self,
        ledger: Ledger,
        batch: Batch,
        labels: Sequence[str],
        out: str,
        options: StampOptions,
        quality: int | None,
        force: bool,
        spared: Sequence[str | Path | None],
    ) -> None:
        """Creates the ledger. `spared` are the files that the options name."""
        for label in labels:
            check_label(label)
        ledger.create()
        self.ledger, self.options, self.quality, self.force = ledger, options, quality, force
        self.settings, self.spared = settings_of(options, quality), spared
        # `*` may name it, and closing a file drops all of this process's locks on it.
        if batch.is_many:
            batch.pictures = [p for p in batch.pictures if not is_same_file(p, ledger.path)]
        self.is_alone = len(batch.pictures) == 1

        folders = dict.fromkeys(labels, out)
        if len(folders) > 1:
            root = batch.output_folder(out)
            folders = {label: f"{root / ledger.folder(label)}/" for label in folders}
        if any(is_inside(ledger.path, folder) for folder in folders.values()):
            tell("note: the ledger lies in a recipient's folder; it is private, so do not send it")
        suffix = cache(stamped_suffix)
        self.outputs = {label: batch.outputs(folder, suffix) for label, folder in folders.items()}

    def job(self, path: Path) -> Outcome:
        outcomes, missing, source = {}, [], cache(digest_of)
        for label, places in self.outputs.items():
            format = stamped_format(path, places[path], self.quality)
            try:
                spare(places[path], path, self.ledger.path, *self.spared)
                if records := self._delivered(path, label, source):
                    outcomes[label] = self._told(path, label, records, None)
                else:
                    missing.append(label)
            except InputError as refusal:
                outcomes[label] = _failed(label, refusal)
        if missing:
            outcomes |= zip(missing, self._made(path, format, missing), strict=True)
        return _joined([outcomes[label] for label in self.outputs])

    def _made(self, path: Path, format: str, labels: Sequence[str]) -> Iterator[Outcome]:
        file = file_name(path)
        copier = open_copier(path, file, self.options, format, self.quality)

        def deliver(label: str) -> Outcome:
            try:
                copy = copier.copy(Recipient(label, self.ledger.seed(label, file)))
                return self._publish(path, label, copy)
            except InputError as refusal:
                return _failed(label, refusal)

        yield deliver(labels[0])  # by itself, since the others share its work
        is_roomy = self.is_alone and format != "pdf" and not is_large(path)
        with Pool(min(core_count(), 2) if is_roomy else 1) as pool:
            yield from pool.map(deliver, labels[1:])

    def _delivered(self, path: Path, label: str, source: Callable[[Path], str]) -> list[Record]:
        """The records of the output, if it is what this run would make. Refuses a taken name."""
        output = self.outputs[label][path]
        is_there = output.is_file() and not output.is_symlink()
        records = self.ledger.of_output(digest_of(output)) if is_there else []
        if records:
            if records[0].label != label:
                fault = f"is the copy for {records[0].label}"
            elif not path.is_file() or records[0].source_sha256 != source(path):
                fault = "was made from another version of this input"
            elif records[0].settings != self.settings:
                fault = "was made with other options or another key"
            else:
                return records
            if not self.force:
                raise InputError(f"{output} {fault}", remedy=Remedy.REPLACE_FILE)
        elif is_there and not self.force:
            raise InputError(
                f"{output} already exists, and is no copy in this ledger",
                remedy=Remedy.REPLACE_FILE,
            )
        elif os.path.lexists(output) or output.parent.exists():
            check_writable(output, force=self.force)
        return []

    def _publish(self, path: Path, label: str, copy: Copy) -> Outcome:
        """The record comes first, so that no kill leaves a stamp that names nobody."""
        output = self.outputs[label][path]
        make_folder(str(output.parent))
        self.ledger.add(copy.entries, copy.data, output=file_name(output), manifest=copy.manifest)
        try:
            write_whole(output, copy.data, force=self.force)
        except InputError:
            if not (records := self._delivered(path, label, digest_of)):
                raise
            return self._told(path, label, records, None)  # another run of this job came first
        return self._told(path, label, [entry.record for entry in copy.entries], copy)

    def _told(
        self, path: Path, label: str, records: Sequence[Record], copy: Copy | None
    ) -> Outcome:
        output, ids = self.outputs[label][path], [record.id.hex() for record in records]
        fields = {"label": label, "output": output, "id": ids[0], "ids": ids, "is_new": bool(copy)}
        if copy is None:
            return Outcome(f"{output}: to {label}, already there", fields)
        fields |= {"medium": records[0].medium, **copy.report}
        return Outcome(f"{output}: to {label}, {stamp_summary(copy.report)}", fields, copy.notes)


def _failed(label: str, error: InputError) -> Outcome:
    status, message = explain(error)
    return Outcome(message, {"label": label, "error": message}, status=status)


def _joined(outcomes: Sequence[Outcome]) -> Outcome:
    errors = dict.fromkeys(str(each.result) for each in outcomes if each.status != DONE)
    copies = [{"status": each.status, **each.fields} for each in outcomes]
    fields = {**outcomes[0].fields, "copies": copies}
    return Outcome(
        [str(each.result) for each in outcomes if each.status == DONE],
        fields | ({"error": next(iter(errors))} if errors else {}),
        list(dict.fromkeys(note for each in outcomes for note in each.notes)),
        max(each.status for each in outcomes),
        list(errors),
    )
