import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import llr_mpi
from llr_mpi.storage.folder import Folder
from tests.support.commands import cli, snapshot, write_job

ROWS = [(round(0.5 + 0.01 * i, 2), round(1.0 + 0.02 * i + 0.001 * i**2, 3)) for i in range(12)]
CLEAN = "plaq,beta\n" + "".join(f"{e},{beta}\n" for e, beta in ROWS)


def table_of(folder, text):
    (folder / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    llr_mpi.import_table(folder / "t.csv", folder / "out", terms=10**4)
    return Folder(folder / "out").table()


def is_clean(table):
    return list(zip(table.energy, -np.array(table.a[0]), strict=True)) == ROWS


@given(
    separator=st.sampled_from([",", ", ", ";", "\t", " ", "   ", " | "]),
    comma=st.booleans(),
    quote=st.sampled_from(["", '"']),
    title=st.sampled_from(["", "Sp(4), 4×20³\n", "energy against beta\n\n", "sep=;\n", "# "]),
    end=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    order=st.permutations(ROWS),
    names=st.sampled_from([("plaq", "beta"), ("Energy", "BETA"), ("energy", "a")]),
)
def test_a_table_as_it_is_really_saved(
    tmp_path_factory, separator, comma, quote, title, end, encoding, order, names
):
    quote = '"' if comma and "," in separator else quote
    sign = -1 if names[1] == "a" else 1
    cells = [[str(x).replace(".", "," if comma else ".") for x in (e, sign * b)] for e, b in order]
    lines = [separator.join(quote + cell + quote for cell in row) for row in (names, *cells)]
    text = title + end.join([*lines, separator])
    assert is_clean(table_of(tmp_path_factory.mktemp("table"), text.encode(encoding)))


def test_other_columns_and_comments_are_passed_over(tmp_path):
    text = ",note,beta,plaq,\n" + "".join(f"{i},x,{b},{e},\n# c\n" for i, (e, b) in enumerate(ROWS))
    assert is_clean(table_of(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("beta", "a"), "the sign of a .* `beta`"),
        (CLEAN.replace(",1.", ",-1."), "the sign of beta"),
        (CLEAN.replace("\n", "e5\n").replace("betae5", "beta"), "the scale of beta"),
        (CLEAN.replace("\n", "e-6\n").replace("betae-6", "beta"), "the scale of beta"),
        (CLEAN.replace(",1", "e4,1"), "per term"),
        (CLEAN.replace("plaq", "x"), "no line names the columns"),
        (CLEAN.replace("plaq", "energy,plaq"), "say the same thing"),
        (CLEAN.replace("1.021", "nan"), "line 3: beta is 'nan'"),
        (CLEAN.replace("0.51", "#DIV/0!"), "line 3: plaq is '#DIV/0!'"),
        (CLEAN.replace("1.021", ""), "line 3: beta is ''"),
        (CLEAN.replace(".", ","), "line 2 has 4 columns"),
        (CLEAN + "0.5,1.1\n", "line 14: plaq 0.5 comes twice"),
        (CLEAN[:40], "energies, not 6"),
        ("repeat," + CLEAN.replace("\n0", "\n1,0") + "2,0.5,1.0\n", "repeat 2 has no row"),
        ("", "no line names"),
    ],
    ids=range(15),
)
def test_a_bad_table_is_refused_by_its_cause(tmp_path, text, message):
    with pytest.raises(llr_mpi.InputError, match=message):
        table_of(tmp_path, text)
    assert not (tmp_path / "out").exists()


def test_the_command_gives_null_errors_for_one_repeat(tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN)
    cli("import", tmp_path / "t.csv", "--terms", "1e4", "--out", tmp_path / "out")
    found = json.loads(cli("analyze", tmp_path / "out", "--beta", 1.156, "--json")[0])
    assert found["couplings"][0]["energy"] == {
        "value": pytest.approx(0.56, abs=1e-4),
        "error": None,
    }
    assert (
        "imported table" in cli("run", write_job(tmp_path), "--out", tmp_path / "out", status=2)[1]
    )


def test_a_run_is_not_overwritten_by_a_table(tmp_path, small_run):
    (tmp_path / "t.csv").write_text(CLEAN)
    before = snapshot(small_run)
    with pytest.raises(llr_mpi.InputError, match="another run"):
        llr_mpi.import_table(tmp_path / "t.csv", small_run, terms=10**4)
    assert snapshot(small_run) == before
