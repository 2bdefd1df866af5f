import csv
import subprocess
import sys

import pytest

import formats
import takes
from gesturebook import cli
from gesturebook.common import tensor_file
from gesturebook.recogniser.own_data import evaluate
from gesturebook.recogniser.recordings.example import write_example_folder
from gesturebook.recogniser.recordings.folder import read_folder
from takes import AXES, LABELS, take, write


@pytest.fixture
def folder(tmp_path):
    write_example_folder(tmp_path / "my takes")
    return tmp_path / "my takes"


@pytest.fixture
def gesturebook(monkeypatch, capsys):
    """Runs the command in this process, and gives its exit value, stdout and stderr."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["gesturebook", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


def test_from_a_folder_to_predictions_and_onnx(tmp_path, folder, gesturebook):
    (folder / "p1/push").rename(folder / "p1/=push")
    model = tmp_path / "new" / "model"
    assert gesturebook("train", folder / "p1", "-o", model)[0] == 0
    (tmp_path / "bad.csv").write_text("time,hand_x\n0,1\n")
    code, out, err = gesturebook(
        "predict", model, tmp_path / "bad.csv", folder / "p3/push", tmp_path / "absent"
    )
    assert code == 1
    assert [row["label"] for row in csv.DictReader(out.splitlines())] == ["'=push"] * 3
    assert "bad.csv: lacks the column 'hand_y' and 4 more" in err
    assert "absent: no such file" in err
    assert "agree within" in gesturebook("export", model, "-o", tmp_path / "m.onnx")[1]
    assert "is a model" in gesturebook("export", model, "-o", model)[0]


def test_evaluate_holds_out_people_and_finds_the_wrong_label(tmp_path, folder, gesturebook):
    for person in folder.iterdir():
        (person / "swipe").rename(person / "<img>")
    methods = ["--method", "kernel", "--method", "jackknife"]
    code, out, _ = gesturebook("evaluate", folder, "-o", tmp_path / "r.html", *methods)
    assert code == 0
    assert "3 people held out" in out
    assert "mislabelled: 1" in out
    page = (tmp_path / "r.html").read_text()
    assert "<td>p2/wave/take3.csv<td>wave<td>circle" in page
    assert "<img>" not in page
    assert (
        "recordings held out"
        in gesturebook("evaluate", folder / "p1", "-o", tmp_path / "r.html", *methods)[1]
    )


def test_inspect_says_what_was_understood_without_torch(folder):
    script = "import sys; from gesturebook import cli; sys.modules['torch'] = None; cli.main()"
    command = [
        sys.executable,
        "-c",
        script,
        "inspect",
        folder,
        "--ignore",
        "elbow_x,elbow_y",
        "--ignore",
        "elbow_z",
    ]
    assert subprocess.check_output(command, text=True).splitlines() == [
        "Recordings: 36, as <person>/<label>/<file>, with classes from folders",
        "Classes:    4: circle (9), push (9), swipe (9), wave (9)",
        "People:     3: p1 (12), p2 (12), p3 (12)",
        "Lengths:    26 to 34 rows, usually 30",
        "Rate:       30 rows a second, by time",
        "Channels:   3",
        "Used:       hand_x, hand_y, hand_z (they are coordinates)",
        "Dropped:    time (the clock, which orders the rows)",
        "            elbow_x, elbow_y, elbow_z (named by --ignore)",
        "Points:     1 in 3-D, unless training finds that worse; --points or --no-points decides",
    ]


def test_the_model_reads_later_files_as_it_did_those_of_training(
    tmp_path, gesturebook, monkeypatch
):
    monkeypatch.setattr("gesturebook.recogniser.streams.fitting.STEPS", (2, 2))

    def timed(label, number):
        table = take(label, number)
        return table.assign(
            Zeit=1e8 * (len(label) + number) + 16667 * table.index, geste=label == "wave"
        ).astype(float)

    model = tmp_path / "model"
    assert gesturebook("train", write(tmp_path / "takes", timed), "-o", model)[0] == 0
    lost = timed("wave", 9)[::-1].assign(geste=0)
    lost.loc[9, AXES] = 0
    later = {"a.csv": takes.csv(lost), "b.csv": takes.csv(1000 * take("wave", 9)), "c.xlsx": "1"}
    files = sorted(formats.write_folder(tmp_path / "later", later).iterdir())
    code, out, err = gesturebook("predict", model, *files)
    first, second = csv.DictReader(out.splitlines())
    assert (code, first["label"], second["confidence"]) == (1, "wave", "0.500")
    assert float(first["confidence"]) > 0.8
    assert "a.csv: repaired lost frames: 1" in err
    assert "b.csv: no confident answer. ax, ay, az: far beyond" in err
    assert "a .xlsx file cannot be read" in err
    assert gesturebook("stream", model, files[0])[2] == f"{files[0]}: repaired lost frames: 1\n"
    assert "a .xlsx file cannot be read" in gesturebook("stream", model, files[2])[0]


def test_evaluate_counts_each_recording_once(tmp_path):
    def named(label, number):  # the person with two recordings has them under the wrong labels
        return take(LABELS[label == "push"] if number == 0 else label, number)

    write(tmp_path, named, "ann/{label}/{number}.csv")
    write(tmp_path, take, "bob/{label}/{number}.csv")
    for label in LABELS:
        (tmp_path / "eve" / label).mkdir(parents=True)
        (tmp_path / "ann" / label / "0.csv").rename(tmp_path / "eve" / label / "0.csv")
    evaluation = evaluate(read_folder(tmp_path), ["kernel"])
    right = evaluation.clips["label"] == evaluation.clips["predicted"]
    assert evaluation.scores["accuracy"][0] == pytest.approx(100 * right.mean())
    assert 0.7 < right.mean() < 1


@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_an_output_that_would_lose_something_is_refused_before_reading(
    tmp_path, gesturebook, command
):
    formats.write_folder(tmp_path, {"notes": "mine", "take.csv": "1,2"})
    (tmp_path / "link").symlink_to("notes")
    tensor_file.write(tmp_path / "model.html", {}, {})
    causes = {"notes": "not overwritten", "take.csv": "not overwritten", "link": "is a link"}
    causes |= {".": "is a folder", "/dev/null": "is a device", "notes/a": "cannot be written"}
    causes |= {"model.html": "is a model" if command == "evaluate" else "absent: no such"}
    for name, cause in causes.items():
        assert cause in gesturebook(command, tmp_path / "absent", "-o", tmp_path / name)[0]
    assert (tmp_path / "link").read_text() == "mine"
