import pytest

from crowdforge import CrowdforgeError
from crowdforge.scene.columns import read_columns


def read(tmp_path, text):
    (tmp_path / "p.csv").write_bytes(text.encode("utf-8-sig"))
    return read_columns(tmp_path / "p.csv", ("x", "y"), ("z",))


@pytest.mark.parametrize("between", ",;\t")
def test_a_spreadsheet_export_is_read(tmp_path, between):
    text = '# marks\r\nName, Y ,X,\r\n"Ann, left", 2,1e1,\r\n,,,\r\nBo,-4.5,3\r\n'
    values, lines = read(tmp_path, text.replace(",", between))
    assert {name: column.tolist() for name, column in values.items()} == {"x": [10, 3], "y": [2, -4.5]}
    assert lines == [3, 5]


@pytest.mark.parametrize(
    "text",
    [
        '"Seats: name, x, y",\nPrinted 2024,3\n,\nx,y\n2.5,1.125\n1250.5,-4',
        "sep=|\nx|y\n2.5|1.125\n1250.5|-4",
        "x;y\n2,5;1,125\n1.250,5;-4",
        "x;y\n2,5;1,125\n1\xa0250,5;-4",
        "x\ty\n2,5\t1,125\n1250,5\t\N{MINUS SIGN}4",
        'x,y\n"2,5","1,125"\n"1250,5",-4',
        'x,y\n2.5,1.125\n"1,250.5",-4',
        "x,y,z\n2.5,1.125,\n1250.5,-4",
        "x,y\n2.5,1.125\nx,y\n1250.5,-4",
        'name,x,y\n"Ann,\nleft",2.5,1.125\n"Big" Bo,1250.5,-4',
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(tmp_path, text):
    values = read(tmp_path, text).values
    assert {name: column.tolist() for name, column in values.items()} == {
        "x": [2.5, 1250.5],
        "y": [1.125, -4],
    }


def test_every_bad_row_is_named_at_once(tmp_path):
    with pytest.raises(CrowdforgeError) as caught:
        read(tmp_path, "x,y\n" + "?,1\n" * 13 + "1,1\n1,?")
    *spelt, rest = str(caught.value).splitlines()
    assert [int(line.split(":")[-2]) for line in spelt] == list(range(2, 12))
    assert rest.endswith("4 more to mend, at lines 12-14, 16.")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('x,y\n"1,250",2', ':2: "1,250" could be 1250 or 1.25'),
        ("x;y\n1.5;2,5\n1,250;2", ':3: "1,250" could be 1250 or 1.25'),
        ('x,y,note\n2,4,"tall\n3,7,b', ':2: has a quote (") that is not closed'),
        ('x,y,note\n2,4,"tall\n3,7,6"\n5,5,c', ":2: has a quote"),
        ('name,x,y\n"Ann, left,2,4\n"Bo",3,7', ":2: has a quote"),
        ('x,y,"note\n2,4,tall"\n3,7,b', ":1: has a quote"),
        ("name,x,y\nAnn,1,2\nBo,3,4\nTotal,4,6", ":4: is a row of totals"),
        ("x,y\n1,2\n3,4\n2,2\n6,8", ":5: is the sum of the rows above"),
        ("1,2\nx,y\n3,4", ":1: has numbers above the names in line 2"),
        ("x;y\n1;2\n3;1.250", ':3: "1.250" could be 1250'),
        ("1,2\n3,4", ':1: no column named "x"'),
        ("x,y\n1,5,2,5", ":2: has more values than there are names"),
        ("x,y\n1,2\n3", ':3: y should be a number such as 12.5, not ""'),
        ("x,y\n1,2\n#N/A,3", ':3: x should be a number such as 12.5, not "#N/A"'),
        ("x,y\nnan,2", ":2: x should be a number"),
        ("x,y,x\n1,2,3", ':1: two columns are named "x"'),
        ("x,y", ":1: needs a row of names"),
    ],
)
def test_an_ambiguous_table_is_refused_by_line(tmp_path, text, expected):
    with pytest.raises(CrowdforgeError) as caught:
        read(tmp_path, text)
    assert f"p.csv{expected}" in str(caught.value)
