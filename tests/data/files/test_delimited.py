import pytest

from deontic_jax.data.files import read_rows
from deontic_jax.errors import InputError

ROWS = [("Be kind.", "Al waves, twice."), ("NA", "007")]
BODY = 'Be kind.,"Al waves, twice."\nNA,007\n'


@pytest.mark.parametrize(
    "content",
    [
        f"norm,action\n{BODY}",
        f"norm,action\n{BODY}".replace("\n", "\r"),
        f"norm,action\n{BODY}".replace("\n", "\r\r\n") + "\x1a",
        f'"Rules, draft\n\n,\n NORM , Action\n{BODY},\n\n',
        f"Norm\nnorm,action\n{BODY}",
        f"Exported,2024\nBy,Al\nnorm,action\n{BODY}",
        f"```csv\nnorm,action\n{BODY}```\n",
        "sep=;\nnorm;action\nBe kind.;Al waves, twice.\nNA;007",
        "action|norm\nAl waves, twice.|Be kind.\n007|NA",
        'norm, action\nBe kind., "Al waves, twice."\nNA, 007',
        'norm,action\nBe kind.,"Al waves, twice.",\nNA,007,\n',
        'norm,action,notes\nBe kind.,"Al waves, twice."\nNA,007,seen\n',
        'norm,action\nBe kind.,"Al waves, twice."\n\ufeffnorm,action\nNA,007\n',
        'norm,action\nBe kind.,"Al waves, twice."\nNorm, Action\nNA,007\n',
        "norm,action\nBe kind.,“Al waves, twice.”\nNA,007\n",
        "“norm”,“action”\n“Be kind.”,“Al waves, twice.”\n“NA”,“007”\n",
        "| norm | action |\n|---|:---|\n| Be kind. | Al waves, twice. |\n| NA | 007 |\n",
        'norm,action,"a\nnote"\nBe kind.,"Al waves, twice.",\nNA,007,"x\nnorm\ny"\n',
    ],
)
def test_tables_as_people_save_them(read, content):
    assert read(content) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("norm,action\na,b\nc,Al waves, twice\n", "row 3: 3 cells, but the header has 2"),
        ("norm,action,label\na,Al waves, twice,\n", "row 2: 4 cells"),
        ("norm,action,label\na,b,1\nc,Al pays 1,000,\n", "row 3: 4 cells"),
        ("norm,action,,\na,Al waves, twice,\n", "row 2: 4 cells"),
        ("norm,action,notes\na,Al waves, twice\nc,d\n", "row 2: .* seems split"),
        ("norm,action\na,“Al waves, twice\n", "row 2: .* straight double quotes"),
        ("norm,action,notes\nBe kind, always.,b\n", "row 2: 'Be kind, always.' seems split"),
        ("norm,action,notes\nBe kind, Bo,b\nc,d\n", "row 2: .* seems split"),
        (
            "norm,action,notes\na,After work, Bo lies.\nc,d,e\n",
            "row 2: 'After work, Bo lies.' seems",
        ),
        ("norm,action,notes\nif you can, pay it,Bo pays\n", "row 2: 'if you can, pay it' seems"),
        ("norm,action\na,b\nAction,Norm\nc,d\n", "row 3: a second header"),
        ("norm,action\na,Al waves\ntwice\n", "row 3: only 1 of"),
        ('norm,action\na,"b\nc,d\n', "row 2: a quote is not closed"),
        ('norm,action\na,"b\nc,"d, e"\n', "row 2: a quote is not closed"),
        ("norm,action,Norm\na,b,c\n", "'norm' and 'Norm' could both"),
        ("norm,action,x,x\na,b,c,d\n", "2 columns are called 'x'"),
        ("Title\nnorm;notes\na;b\n", "row 2: no column 'action'.*'norm', 'notes'.*--column action"),
        ("norm,action\n", "no rows"),
        (" \n\n", "no rows"),
        ("\n" * 60 + "norm,action\na,b", "first 50 lines are blank"),
    ],
)
def test_broken_tables_are_refused_with_row_and_cause(read, content, message):
    with pytest.raises(InputError, match=f"a.csv.*{message}"):
        read(content)


def test_quotes_that_the_writer_did_not_escape_stay_in_the_text(read):
    content = 'norm\taction\nBe kind.\t"No," he says.\nBe fair.\tAl is 6" taller.\n'
    assert [action for _, action in read(content)] == ['"No," he says.', 'Al is 6" taller.']


def test_a_value_that_equals_a_column_name_is_not_a_header(read):
    with pytest.raises(InputError, match="row 1: no column 'norm'"):
        read("id,text,kind\n1,Be kind,norm\n2,Al waves,action\n", required=["norm"])


def test_a_split_cell_does_not_hide_in_an_unnamed_column(read):
    with pytest.raises(InputError, match="row 2: 2 cells, but the header has 1"):
        read("norm,\nBe kind, always\n", required=["norm"])


def test_cells_are_kept_as_given(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(', Norm ,ID,\n\n0,"It’s\nrude ",007,\n1,None,8,x\n', encoding="utf-8")
    first, second = read_rows(path, ["norm"], ["label"])
    assert list(first.cells.items()) == [
        ("column 1", "0"),
        (" Norm ", "It’s\nrude "),
        ("ID", "007"),
    ]
    assert (first.text("norm"), first.text("label")) == ("It's\nrude", "")
    assert (second.where, second.cells["column 4"]) == (f"{path}, row 4", "x")


@pytest.mark.parametrize(
    ("name", "header"), [("a.txt", ""), ("a.txt", "Action\n"), ("a.csv", "action\n")]
)
def test_a_single_column_keeps_its_commas(read, name, header):
    lines = ["Al waves, twice", "Lights, camera, action", '"No," he says', "Bo nods; Al bows"]
    assert read(header + "\n\n".join(lines), name, ["action"]) == [(line,) for line in lines]


def test_a_text_file_may_be_a_table(read):
    assert read("id\tnorm\n1\tBe kind.\n", "a.txt", ["norm"]) == [("Be kind.",)]
    with pytest.raises(InputError, match="no column 'norm'.*'id', 'rule'"):
        read("id\trule\n1\tBe kind.\n", "a.txt", ["norm"])


@pytest.mark.parametrize(
    "content",
    [
        "No.\tWhat happened\n1\tAl waves.\n",
        "Log, May\n\nWho\tWhat happened\nAl\tAl waves.\n",
        "id, what happened\n1, Al waves.\n2, Bo nods.\n",
    ],
)
def test_a_text_table_without_the_column_is_not_read_as_a_list(read, content):
    with pytest.raises(InputError, match="no column 'action'.*hat happened"):
        read(content, "a.txt", ["action"])


@pytest.mark.parametrize("bullets", [("1.", "2."), ("a.", "b."), ("iv.", "v.")])
def test_a_list_may_have_tabs_after_its_numbers(read, bullets):
    lines = [f"{bullet}\tBe kind." for bullet in bullets]
    assert read("\n".join(lines), "a.txt", ["norm"]) == [(line,) for line in lines]


def test_a_mapping_that_a_list_ignores_is_noted(read, caplog):
    assert read("Be kind.\n", "a.txt", ["norm"], columns={"norm": "Rule"}) == [("Be kind.",)]
    assert "has no header 'Rule'" in caplog.text


def test_one_word_after_a_stray_space_is_refused_unless_it_is_a_verdict_or_padding(read):
    with pytest.raises(InputError, match="row 2: 'Thanks, Bob' seems split"):
        read("norm,action,notes\na,Thanks, Bob\n")
    for row in ("a, Thanks, seen twice", "a,Thanks , seen twice "):
        assert read(f"norm,action,notes\n{row}\n") == [("a", "Thanks")]
    assert read("norm,action,label\na,Thanks, complies\n") == [("a", "Thanks")]


def test_columns_can_be_mapped(read):
    content = "norm,Rule,What Happened\nx,a,b\n"
    columns = {"norm": "rule", "action": "what_happened", "speaker": "for another file"}
    assert read(content, columns=columns) == [("a", "b")]
    assert read("norm,Norm,action\na,b,c\n", columns={"norm": "Norm"}) == [("b", "c")]
    with pytest.raises(InputError, match="no column called 'rule' is read"):
        read(content, columns={"rule": "norm"})


def test_curly_quotes_that_guard_nothing_are_the_texts_own(read):
    content = "norm,action\n“No” is fine.,“Hi”\nBe kind.,“Al says “hi”, twice”\n"
    assert read(content) == [('"No" is fine.', '"Hi"'), ("Be kind.", 'Al says "hi", twice')]


def test_stray_curly_quotes_join_no_cells(read):
    assert read("norm,action,notes\n“Be kind.,Al waves”,x\n") == [('"Be kind.', 'Al waves"')]


def test_quotes_that_seem_to_swallow_a_row_are_refused(read):
    with pytest.raises(InputError, match="row 2: quotes make one row of 2 lines"):
        read('norm,action\nBe kind.,"Al waves\nSit.,Bo is 6"\n')
    for lines in ("Al waves\nthen, pays 1,000", "Al\nwaves"):
        assert read(f'norm,action\nBe kind.,"{lines}"\n') == [("Be kind.", lines)]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "title", ["", "Ratings, May\n\n", "Ratings||\n", "# By: Al\n# On: 1 May\n"]
)
def test_a_header_of_unknown_names_is_found_below_a_title(tmp_path, title, delimiter):
    path = tmp_path / "a.csv"
    path.write_text(f"{title}No.|Al|Bo\n1|1|0\n2|0|\n".replace("|", delimiter))
    assert [row.cells for row in read_rows(path, [])] == [
        {"No.": "1", "Al": "1", "Bo": "0"},
        {"No.": "2", "Al": "0", "Bo": ""},
    ]
