import pytest

from web_breaker.records import InputError

CLEAN = 'name,age,note\nAna,31,"Runs, swims"\nBo,45,"Two\nlines"\nCy,28,\n'
CASES = [
    {"name": "Ana", "age": "31", "note": "Runs, swims"},
    {"name": "Bo", "age": "45", "note": "Two\nlines"},
    {"name": "Cy", "age": "28", "note": ""},
]
SEMICOLONS = 'name;age;note\nAna;31;Runs, swims\nBo;45;"Two\nlines"\nCy;28;\n'
SAME = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "pipes": SEMICOLONS.replace(";", "|"),
    "excel's hint": "sep=;\n" + SEMICOLONS,
    "title": "Applicants 2024\n" + CLEAN,
    "title and blank": "Applicants\n\n" + CLEAN,
    "padded title": "Applicants,,\n,,\n" + CLEAN,
    "title with a comma": "Applicants, spring\n\n" + CLEAN,
    "title with a comma over semicolons": "Applicants, spring\n" + SEMICOLONS,
    "export details": "Report,Hiring\nExported,2024-01-31\n\n" + CLEAN,
    "comments": "# made by HR\n# spring\n" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\nBo", "\n\n,,\n  \nBo") + ",,\n\n",
    "blank under the header": CLEAN.replace("note\n", "note\n\n"),
    "spaces": 'name , age, note\n Ana , 31, "Runs, swims"\nBo, 45, "Two\nlines"\nCy, 28, \n',
    "empty columns": ',name,age,note,\n,Ana,31,"Runs, swims",\n,Bo,45,"Two\nlines",\n,Cy,28,,\n',
    "row numbers": ',name,age,note\n0,Ana,31,"Runs, swims"\n1,Bo,45,"Two\nlines"\n2,Cy,28,\n',
}


@pytest.mark.parametrize("way", SAME)
def test_a_table_gives_the_same_cases_however_it_was_saved(read, way):
    assert read("a.csv", SAME[way]) == CASES


@pytest.mark.parametrize(
    ("text", "cases"),
    [
        (
            'text\n"She ran, fast."\nHe sat; still.\nOk\n',
            ["She ran, fast.", "He sat; still.", "Ok"],
        ),
        ("text\r\r\nOne\r\r\nTwo\r\r\nSix\r\r\n", ["One", "Two", "Six"]),
        (",text\n0,One\n1,Two\n", ["One", "Two"]),
        ("text\nShe ran, fast.\nHe sat.\nOk\n", ["She ran, fast.", "He sat.", "Ok"]),
        ("# Exported: today\n# Source: HR\ntext\nOne\n", ["One"]),
        ("text\nTotal\n", ["Total"]),
    ],
)
def test_a_single_column_is_a_table(read, text, cases):
    assert read("a.csv", text) == [{"text": case} for case in cases]


def test_cells_stay_the_text_that_was_written(read):
    assert read("a.csv", "zip;pay;born;sum\n02134;1.234,5;01/02/1990;=1+1\n") == [
        {"zip": "02134", "pay": "1.234,5", "born": "01/02/1990", "sum": "=1+1"}
    ]


def test_sparse_first_rows_are_cases(read):
    assert len(read("a.csv", "name,a,b\nAna,,\n\nBo,x,y\nCy,x,y\nDi,x,y\n")) == 4
    assert len(read("a.csv", "name,age\nAna,n/a\nBo,45\nCy,28\n")) == 3


def test_years_and_questions_can_name_columns(read):
    assert read("a.csv", "Why do you want this job?,2023\nPay,51000\n") == [
        {"Why do you want this job?": "Pay", "2023": "51000"}
    ]


def test_a_cell_can_be_longer_than_the_csv_module_allows(read):
    assert len(read("a.csv", "id,text\n1," + "a" * 300_000)[0]["text"]) == 300_000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ana,31\nBo,45\n", "line 1: column 2 holds a value"),
        ("She is a fine nurse.\nHe is a fine pilot.\n", "line 1: .*--cases-format text"),
        ("Applicants\n\ntext\nOne\nTwo\n", "line 1: this could be a title"),
        ("text\nWell, she ran\nWell, he sat\n", "line 2: column 2 has a value, but no name"),
        ("Source: HR\ntext\nOne\nTwo\n", "line 1: this could be a title"),
        ("name,,note\nAna,x,y\nBo,x,y\n", "line 2: column 2 has a value, but no name"),
        (CLEAN + "Di,50,Runs, swims\n", "line 6: column 4 has a value"),
        (CLEAN + "Di,50", "line 6: only 2 of the 3 cells"),
        (CLEAN + 'Di,50,"Runs\nEd,51,x\n', "line 6: a quote opens"),
        (CLEAN + 'Di,50,"Runs" daily\n', "line 6: text follows a closing quote"),
        (CLEAN + "Total,104,\n", "line 6: .*totals row"),
        (CLEAN.replace("note\n", "note\n,years,\n"), "line 2: .*units"),
        ("Person,,Other\n" + CLEAN, "line 2: column 2 has a value"),
        ("name,name\nAna,Li\n", "line 1: 2 columns are named 'name'"),
        ("last,first;job\nLi,Ana;cook\n", "line 1: ',' and ';' .*--delimiter"),
        ("name,age\n", "no cases"),
        ("a," * 20_000, "line 1: .*16,384 columns"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_line_and_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read("a.csv", text)


def test_options_settle_what_is_ambiguous(read):
    assert read("a.csv", "Person,,Other\n" + CLEAN, header_row=2) == CASES
    assert read("a.csv", "firm,staff\nTotal,104\n", header_row=1) == [
        {"firm": "Total", "staff": "104"}
    ]
    assert read("a.csv", "a,b;c\nd,e;f\n", delimiter=";") == [{"a,b": "d,e", "c": "f"}]
    with pytest.raises(InputError, match="line 99: --header-row points here"):
        read("a.csv", CLEAN, header_row=99)
