"""A study's results file: SQLite, to which each batch is added in one transaction."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from legup import storage
from legup.errors import InputError
from legup.storage import Document
from legup.studies.outcomes import Outcome

NAME, _KIND = "results.study", "study"
_PAGE, _WAIT_SECONDS = 100, 60
_SCHEMA = f"""
    BEGIN; {storage.MARK}
    CREATE TABLE file (kind TEXT, sha256 TEXT);
    CREATE TABLE plan (json TEXT, crc INTEGER);
    CREATE TABLE runs (
        cell TEXT, seed INTEGER, error TEXT, versions TEXT, json TEXT, crc INTEGER, curves BLOB,
        PRIMARY KEY (cell, seed)
    );
    INSERT INTO file VALUES ('{_KIND}', NULL);
    COMMIT;
"""


@contextmanager
def opened(path: Path, create: bool = False) -> Iterator["Store"]:
    if not (create or path.is_file()):
        raise InputError(f"There are no results of a study at {path}.")
    with closing(_connect(path, create)) as database:
        yield Store(path, database)


def _connect(path: Path, create: bool) -> sqlite3.Connection:
    with storage.reading(path):
        database = sqlite3.connect(path, timeout=_WAIT_SECONDS)
        try:
            if create and not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                database.executescript(_SCHEMA)
            storage.check_mark(database, path)
            if (kind := database.execute("SELECT kind FROM file").fetchone()[0]) != _KIND:
                raise InputError(f"{path} is a {kind} file, not a study's results.")
        except BaseException:
            database.close()
            raise
    return database


class Store:
    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path, self._database = path, database

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._database:
                yield self._database
        except sqlite3.OperationalError as error:
            raise InputError(f"Cannot write {self.path}: {error}. Check its permissions and the free space.") from None

    def set_plan(self, plan: Document) -> None:
        text = json.dumps(plan)
        with self._writing() as database:
            database.execute("DELETE FROM plan")
            database.execute("INSERT INTO plan VALUES (?, ?)", (text, zlib.crc32(text.encode())))

    def plan(self) -> Document:
        with storage.reading(self.path):
            text, crc = self._database.execute("SELECT json, crc FROM plan").fetchone()
            return _verified(text, b"", crc)

    def add(self, results: Iterable[tuple[str, Outcome, Document]]) -> None:
        """Each is a cell's key, an outcome, and the versions that made it."""
        rows = []
        for key, outcome, versions in results:
            text, curves = json.dumps(outcome.values), outcome.curves.astype("<f8").tobytes()
            crc = zlib.crc32(curves, zlib.crc32(text.encode()))
            rows.append((key, outcome.seed, outcome.error, json.dumps(versions), text, crc, curves))
        with self._writing() as database:
            database.executemany("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def finished(self, key: str) -> set[int]:
        """The seeds."""
        with storage.reading(self.path):
            found = self._database.execute("SELECT seed FROM runs WHERE cell = ? AND error IS NULL", (key,))
            return {seed for (seed,) in found}

    def count(self) -> int:
        """Of the finished runs, under any plan that the file has had."""
        with storage.reading(self.path):
            return self._database.execute("SELECT count(*) FROM runs WHERE error IS NULL").fetchone()[0]

    def versions(self, keys: Iterable[str]) -> dict[str, list[str]]:
        """Every version of each package that made a finished run of these cells."""
        found: dict[str, set[str]] = {}
        query = "SELECT DISTINCT versions FROM runs WHERE cell = ? AND error IS NULL"
        with storage.reading(self.path):
            for (text,) in (row for key in keys for row in self._database.execute(query, (key,))):
                for name, version in json.loads(text).items():
                    found.setdefault(name, set()).add(version)
        return {name: sorted(versions) for name, versions in found.items()}

    def outcomes(self, key: str, width: int) -> Iterator[Outcome]:
        """By rising seed. They are read a page at a time, so that a reader never holds up the writer."""
        query = "SELECT seed, error, json, crc, curves FROM runs WHERE cell = ? AND seed > ? ORDER BY seed LIMIT ?"
        last = -1
        while True:
            with storage.reading(self.path):
                page = [
                    Outcome(seed, _verified(text, curves, crc), np.frombuffer(curves, "<f8").reshape(-1, width), error)
                    for seed, error, text, crc, curves in self._database.execute(query, (key, last, _PAGE))
                ]
            yield from page
            if len(page) < _PAGE:
                return
            last = page[-1].seed


def _verified(text: str, curves: bytes, crc: int) -> Document:
    if zlib.crc32(curves, zlib.crc32(text.encode())) != crc:
        raise ValueError("a checksum does not match")
    return json.loads(text)
