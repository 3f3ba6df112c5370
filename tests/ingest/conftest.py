import io

import openpyxl
import pytest

from cornerpoint.ingest.labeling import Labeling
from cornerpoint.ingest.plan import plan_import


@pytest.fixture
def plan_of(tmp_path):
    """Write files and plan their import. Planning decodes no picture, so a name will do as one."""

    def plan(pictures="", files=None, labeling=None, **options):
        names = pictures.split() if isinstance(pictures, str) else pictures
        for name, content in ({name: name for name in names} | (files or {})).items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return plan_import(tmp_path, labeling or Labeling(), **options)

    return plan


@pytest.fixture
def workbook():
    def write(*sheets, merged=()):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for number, rows in enumerate(sheets, start=1):
            sheet = book.create_sheet(f"Sheet {number}")
            for row in rows:
                sheet.append(row)
            for cells in merged:
                sheet.merge_cells(cells)
        file = io.BytesIO()
        book.save(file)
        return file.getvalue()

    return write
