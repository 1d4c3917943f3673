import datetime
import io
import zipfile

import openpyxl
import pytest

from deontic_jax.errors import InputError

TABLE = [["norm", "action"], ["a", "b"]]


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_cells_read_as_they_are_shown(read):
    book = workbook(
        notes=[["Read me"]],
        data=[["Rules"], [], [None, "Norm", "action"], [None, 7, datetime.date(2024, 1, 2)], []],
    )
    book["data"]["B4"].number_format = "000"
    assert read(saved(book), "a.xlsx") == [("007", "2024-01-02")]


def test_several_candidate_sheets_are_refused_unless_hidden(read):
    book = workbook(old=TABLE, new=[*TABLE, ["c", "d"]])
    with pytest.raises(InputError, match="sheets 'old', 'new'"):
        read(saved(book), "a.xlsx")
    book["old"].sheet_state = "hidden"
    assert read(saved(book), "a.xlsx") == [("a", "b"), ("c", "d")]


@pytest.mark.parametrize("cell", ["#NAME?", "=A2"])
def test_a_formula_without_a_result_is_refused_only_where_it_is_read(read, cell):
    content = saved(workbook(data=[*TABLE, ["c", cell]]))
    assert read(content, "a.xlsx", ["norm"]) == [("a",), ("c",)]
    with pytest.raises(InputError, match="row 3: 'action' .* formula without a result"):
        read(content, "a.xlsx")


def test_a_missing_column_lists_those_found(read):
    with pytest.raises(InputError, match="no column 'action'.*'norm', 'notes'"):
        read(saved(workbook(data=[["norm", "notes"], ["a", "b"]])), "a.xlsx")


def test_a_cut_off_workbook_is_refused(read):
    with pytest.raises(InputError, match="damaged workbook"):
        read(saved(workbook(data=TABLE))[:-50], "a.xlsx")


def test_a_workbook_that_expands_too_far_is_refused(read):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 20_000_000)
    with pytest.raises(InputError, match="500 times its size"):
        read(buffer.getvalue(), "a.xlsx")


def test_a_merged_cell_holds_for_each_of_its_rows(read):
    rows = [["Rules"], ["action", "norm"], ["a", "x"], ["b"], [], ["c"], ["d"], ["e", "y"]]
    book = workbook(data=rows)
    for cells in ("A1:B1", "B3:B6"):
        book["data"].merge_cells(cells)
    assert read(saved(book), "a.xlsx") == list(zip(["x", "x", "x", "", "y"], "abcde", strict=True))


def test_escaped_line_breaks_are_line_breaks(read):
    book = workbook(data=[TABLE[0], ["a_x000D_\nb", "c_x000A_d"]])
    assert read(saved(book), "a.xlsx") == [("a\nb", "c\nd")]


def test_the_empty_cells_before_a_far_one_count_towards_the_limit(read, monkeypatch):
    monkeypatch.setattr("deontic_jax.data.files.limits.SHEET_CELLS", 20_000)
    book = workbook(data=TABLE)
    book["data"]["XFD2"] = "x"
    assert read(saved(book), "a.xlsx") == [("a", "b")]
    book["data"]["XFD3"] = "x"
    with pytest.raises(InputError, match="sheet 'data': more cells than the limit of 20,000"):
        read(saved(book), "a.xlsx")
