import gzip
import io

import pytest

import nx_multilayer_recon as nxm

from .networks import contents, read_text, size

CLEAN = "source,target,layer,weight\nZoë,李,work,1.5\n李,Bo,home,2\n"
SAME_TABLE = {
    "semicolons": "source;target;layer;weight\nZoë;李;work;1,5\n李;Bo;home;2",
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "quoted": '"source","target","layer","weight"\n"Zoë","李","work","1.5"\n"李","Bo","home","2"',
    "wording and order": "Weight,RELATION,To,From\n1.5,work,李,Zoë\n2,home,Bo,李",
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "title": "Survey of ties, 2024,,,\n\n" + CLEAN,
    "Netzschleuder": "# source, target, weight, layer\nZoë,李,1.5,work\n李,Bo,2,home",
    "repeated rows": CLEAN.replace("home,2", "home,1\nBo,李,home,0\n李,Bo,home,1"),
    "both ways": CLEAN + "李,Zoë,work,1.5\nBo,李,home,2",
}


def test_a_clean_table():
    M = read_text(CLEAN)
    assert not M.is_directed()
    assert list(M.layers["work"].edges(data="weight")) == [("Zoë", "李", 1.5)]


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_a_table_as_people_save_it(text):
    assert contents(read_text(text)) == contents(read_text(CLEAN))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "mac_roman"])
def test_other_encodings_are_named_and_then_read(encoding):
    saved = "from,to,type\nZoë,Bo,work".encode(encoding)
    with pytest.raises(nxm.FileFormatError, match="encoding="):
        nxm.read_edgelist(io.BytesIO(saved))
    assert nxm.read_edgelist(io.BytesIO(saved), encoding=encoding).nodes == ("Zoë", "Bo")


def test_paths_open_files_and_gzip(tmp_path):
    path = tmp_path / "edges.csv.gz"
    path.write_bytes(gzip.compress(CLEAN.encode()))
    with gzip.open(path) as binary, gzip.open(path, "rt", encoding="utf-8") as text:
        for file in (path, str(path), binary, text):
            assert contents(nxm.read_edgelist(file)) == contents(read_text(CLEAN))
        assert not binary.closed
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(nxm.FileFormatError, match=r"edges\.csv\.gz.*cannot be read"):
        nxm.read_edgelist(path)


@pytest.mark.parametrize(
    ("rows", "nodes"),
    [("1,2,x\n2,-3,x", (1, 2, -3)), ("007,7,x\nNA,1e3,x", ("007", "7", "NA", "1e3"))],
)
def test_labels_are_ints_only_if_all_are(rows, nodes):
    assert read_text("from,to,type\n" + rows).nodes == nodes


def test_columns_by_name_and_by_position():
    named = read_text("a,b,c,year\n1,2,x,1999", source="B", target="a", layer="c", directed=True)
    assert list(named.layers["x"].edges(data=True)) == [(2, 1, {"year": 1999})]
    bare = read_text("x 1 2 5", source=1, target=2, layer=0, weight=3, nodetype=str)
    assert list(bare.layers["x"].edges(data="weight")) == [("1", "2", 5)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,b,x,1\nb,a,x,1\nb,c,x,1", "line 4.*directed=True"),
        ("a,b,x,1\nb,a,x,2", "line 2.*different weight"),
        ("a,b,x,1\nb,c", "line 3.*2 fields"),
        ("a,b,x,1,5", "line 2.*5 fields"),
        ("a,b,x,many", "line 2.*not a number"),
        ("a,b,x,nan", "line 2.*not a number"),
        ("a,b,x,-1", "line 2.*negative"),
        ('a,b,x,"1,234"', "line 2.*thousands"),
        ('a,b,x,1.5\nb,c,x,"2,5"', "line 3.*decimal mark"),
        ("a,#N/A,x,1", "line 2.*spreadsheet's error"),
        ("a,b,,1", "line 2.*no layer"),
        (",b,x,1", "line 2.*no source"),
        ('"a,b,x,1', "line 2.*quote"),
    ],
)
def test_damage_and_ambiguity_name_the_file_line_and_cause(tmp_path, rows, message):
    (tmp_path / "bad.csv").write_text("source,target,layer,weight\n" + rows)
    with pytest.raises(nxm.FileFormatError, match=r"bad\.csv, " + message):
        nxm.read_edgelist(tmp_path / "bad.csv")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("1,2,3\n2,3,1", "which columns are the source, target and layer"),
        ("from,to\na,b", "is the layer"),
        ("from,to,type,relation\na,b,x,y", "layer='type'; or else layer='relation'"),
        ("a,b,x\nfrom,to,type\nb,c,x", "above the header"),
        ("PK\3\4\0\0", "not utf-8 text"),
    ],
)
def test_unclear_tables_are_never_guessed(text, cause):
    with pytest.raises(nxm.FileFormatError, match=cause):
        read_text(text)


def test_an_endless_line_is_refused_after_the_limit():
    class Endless(io.RawIOBase):
        served = 0

        def readable(self):
            return True

        def readinto(self, buffer):
            buffer[:] = b"x" * len(buffer)
            self.served += len(buffer)
            return len(buffer)

    stream = Endless()
    with pytest.raises(nxm.FileFormatError, match="longer than 1,000,000"):
        nxm.read_edgelist(stream)
    assert stream.served < 3_000_000


def test_positions_do_not_turn_a_header_into_an_edge():
    positions = {"source": 0, "target": 1, "layer": 2}
    assert read_text("a,b,kind\n1,2,1\n2,3,1", **positions).nodes == (1, 2, 3)
    with pytest.raises(nxm.FileFormatError, match=r"is this a header|a title"):
        read_text("Survey,,\nWho,Whom,Kind\na,b,x\nb,c,x\nc,d,x\nd,e,x\ne,f,x", **positions)


def test_labels_that_differ_only_in_case():
    text = "from,to,type\nAnn,Bo,work\nBo,Cy,Work\nann,Cy,work"
    with pytest.raises(nxm.FileFormatError, match="line 3: are 'work' and 'Work' one layer"):
        read_text(text)
    assert size(read_text(text, ignore_case=True)) == (3, 1, 3)
    assert size(read_text(text, ignore_case=False)) == (4, 2, 3)
    with pytest.warns(nxm.SpellingWarning, match="line 4: 'Ann' and 'ann'"):
        assert size(read_text(text.replace("Work", "work"))) == (4, 1, 3)


@pytest.mark.parametrize("ignore_case", [True, False])
def test_settling_letter_case_does_not_let_spreadsheet_errors_in(ignore_case):
    with pytest.raises(nxm.FileFormatError, match="spreadsheet's error"):
        read_text("from,to,type\na,#N/A,x", ignore_case=ignore_case)


def test_gephi_gives_the_direction_in_its_type_column():
    text = "Source,Target,Type,Label\na,b,Directed,work"
    assert read_text(text, layer="Label").layers["work"].is_directed()
    with pytest.raises(nxm.FileFormatError, match="is the layer"):
        read_text(text)


def test_a_comma_in_an_attribute_is_a_decimal_mark_only_beside_semicolons():
    text = 'from,to,type,price\na,b,x,"1,234"'
    assert read_text(text).layers["x"]["a"]["b"] == {"price": "1,234"}
    assert read_text(text.replace(",", ";", 6)).layers["x"]["a"]["b"] == {"price": 1.234}


def test_the_advice_for_a_small_square_suits_the_command_too(tmp_path):
    (tmp_path / "a.csv").write_text("0,1,0\n1,0,1\n0,1,0")
    (tmp_path / "b.csv").write_text("0,0,1\n0,0,1\n1,1,0")
    with pytest.raises(nxm.FileFormatError, match="pass format='matrices'; if its rows"):
        nxm.read_network(tmp_path)
