"""Separators, line ends and encodings."""

import pytest
from price_list import assert_reads_as_clean, german, table, text

import bpnn

FILES = {
    "plain": text(),
    "aligned": text(" ", "%Y/%m/%d").replace(" ", "    "),
    "CRLF": text(end="\r\n", top="\r\nTitle\r\n", number=german),
    "aligned CRLF": text(" ", end="\r\n"),
    "bare CR": text(end="\r", date="%B %d, %Y"),
    "separator line": text(";", top="sep=;\n"),
    "gb18030": text(date="%Y年%m月%d日").encode("gb18030"),
    "utf-16": text("\t").encode("utf-16"),
    "byte-order mark": text().encode("utf-8-sig"),
}


@pytest.mark.parametrize("name", FILES)
def test_any_dialect_reads_like_the_clean_file(name):
    assert_reads_as_clean(FILES[name])


def test_binary_data_is_refused():
    with pytest.raises(bpnn.BpnnError, match="not"):
        table(bytes(range(256)))


@pytest.mark.parametrize("n_rows", [4, 3000])
@pytest.mark.parametrize("has_labels", [True, False])
@pytest.mark.parametrize(
    ("encoding", "header", "label"),
    [
        ("shift_jis", "温度,産地,収量", "とうほく"),
        ("cp932", "身長,性別,体重①", "女"),
        ("cp949", "온도,지역,수확량", "서울"),
        ("big5", "溫度,產地,產量", "臺北"),
        ("gbk", "温度,产地,产量", "北京"),
        ("gbk", "x1,x2,输出", "是"),
        ("cp1251", "температура,сорт,урожай", "рожь"),
        ("cp1252", "Größe,Stadt,Höhe", "Köln"),
        ("cp1252", "T (°C),kind,d (µm)", "a"),
        ("utf-8", "T (°C),kind,y", "é"),
        ("utf-16", "温度,kind,y", "é"),
    ],
)
def test_an_encoding_is_told_however_many_digits_there_are(encoding, header, label, has_labels, n_rows):
    cell = label if has_labels else 3.0
    frame = table(
        (header + "\n" + "".join(f"{k / 7:.3f},{cell},{k % 5}\n" for k in range(n_rows))).encode(encoding)
    ).frame
    assert frame.columns == header.split(",")
    assert frame[0, 1] == cell


def test_a_quoted_cell_keeps_its_spaces():
    assert table('x, note\n1, "a, ""b"", "\n2, "c"\n').cells["note"].to_list() == ['a, "b", ', "c"]
