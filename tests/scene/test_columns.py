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
    ("text", "expected"),
    [
        ("x;y\n1,5;2", ':2: x: "1,5" has a comma'),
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
