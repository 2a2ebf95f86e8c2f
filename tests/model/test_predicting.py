import io
import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import layerbook as lb
from layerbook.errors import Question
from layerbook.evaluation.scores import accuracy_interval, class_scores, number_scores
from layerbook.model import scored
from layerbook.model.scored import csv_bytes, with_predictions
from layerbook.report.python import python
from samples import HOSTILE_NAMES, churners, csv, prepared, spenders, trained

NEW = churners(12, seed=1)


def fitted(frame, target="churn", **settings):
    return trained(prepared(frame, target, **settings), epochs=20).model


@pytest.fixture(scope="module")
def model():
    return fitted(churners())


@pytest.mark.parametrize(
    "rows",
    [
        csv(NEW.iloc[:, ::-1]),
        csv(NEW.assign(extra="01/02/2024", more="1,234"), sep="\t"),
        csv(NEW.drop(columns="churn")),
        csv(NEW, sep=";", decimal=","),
        csv(NEW.rename(columns=str.upper).assign(PLAN=NEW.plan.str.title() + " ")),
        NEW.to_dict("list"),
    ],
    ids=["reordered", "extra columns", "no target", "another dialect", "other case", "dict"],
)
def test_the_same_rows_give_the_same_predictions(model, rows):
    pd.testing.assert_frame_equal(model.predict(rows), model.predict(NEW))


def test_one_row_and_a_frames_index(model):
    pd.testing.assert_frame_equal(model.predict(NEW.iloc[[5]]), model.predict(NEW).iloc[[5]])
    assert list(model.predict(csv(NEW.iloc[[5]])).iloc[0]) == list(model.predict(NEW).iloc[5])


def test_a_blank_column_is_filled_as_in_training(model):
    typical = NEW.assign(age=model.encoding.inputs[0].typical)
    pd.testing.assert_frame_equal(model.predict(csv(NEW.assign(age=None))), model.predict(typical))


def test_rows_with_one_value_get_their_predictions(model):
    assert len(model.predict(b"age,income,plan\n30,40000,pro\n50,,\n,,plus\n")) == 3


def test_a_number_in_another_unit_is_flagged():
    model = fitted(churners().assign(age=lambda x: x.age.astype("str") + " years"))
    rows = NEW[:3].assign(age=["30 years", "30", "30 months"])
    assert list(model.predict(rows)["warning"]) == ["", "", "'age' could not be read"]


@pytest.mark.parametrize("codes", [["007", "12", "x9"], ["NA", "EU", "AS"]])
def test_columns_are_typed_as_at_training(codes):
    frame = churners().replace({"plan": dict(zip(["pro", "plus", "basic"], codes, strict=True))})
    model = fitted(frame)
    for code in codes:
        rows = frame[frame.plan == code]
        np.testing.assert_array_equal(
            model.predict(csv(rows)), model.predict(csv(frame)).iloc[rows.index]
        )


def test_date_order_and_sentinels_are_replayed():
    frame = churners().assign(day=pd.date_range("2024-01-01", periods=200).strftime("%d/%m/%Y"))
    frame.loc[[32, 40], "age"] = -999
    model = fitted(frame)
    np.testing.assert_array_equal(
        model.predict(csv(frame[32:36])), model.predict(csv(frame))[32:36]
    )


@pytest.mark.parametrize(
    ("levels", "later", "expected"),
    [
        (["1", "2", "3+", "none"], ["1", "none"], ["1", "none"]),
        (["1", "2", "3", "unknown"], ["unknown", "unknown"], [None, None]),
        ([1, 2, 3, 4, -999], [1, -999], ["1", None]),
    ],
)
def test_what_is_missing_in_a_category_is_decided_at_training(levels, later, expected):
    encoding = prepared(churners().assign(plan=np.resize(levels, 200)), "churn").encoding
    rows = NEW[:2].assign(plan=later)
    for source in (rows, csv(rows)):
        plans = encoding.read(lb.read(source))["plan"].values
        assert [None if pd.isna(plan) else plan for plan in plans] == expected


def test_a_missing_column_is_refused_by_name(model):
    with pytest.raises(lb.LayerbookError, match="lacks the column 'income'"):
        model.predict(NEW.drop(columns="income"))


def test_other_names_are_matched_by_position_once_agreed(model):
    renamed = NEW.set_axis(list("abcd"), axis=1)
    with pytest.raises(Question, match="by_position"):
        model.predict(renamed)
    pd.testing.assert_frame_equal(model.predict(renamed, by_position=True), model.predict(NEW))


def test_a_file_without_a_header_may_lack_its_first_column_the_target():
    frame = churners().iloc[:, ::-1]
    model = fitted(csv(frame, header=False), "column_1")
    without = model.predict(csv(frame.drop(columns="churn"), header=False))
    pd.testing.assert_frame_equal(without, model.predict(csv(frame, header=False)))


def test_no_row_is_dropped_from_predictions(model):
    with pytest.raises(lb.LayerbookError, match="line 3"):
        model.predict(b"age,income,plan\n30,1,pro\n40,1,000,pro\n50,3,pro\n")


def test_unfamiliar_rows_get_a_prediction_and_a_flag(model):
    predictions = model.predict(
        b"age,income,plan\n30,5e4,pro\n30,5e4,gold\n1e300,5e4,pro\nold,5e4,pro\n"
    )
    assert list(predictions["warning"]) == [
        "",
        "'plan' is a new or rare category",
        "'age' is far outside the training range",
        "'age' could not be read",
    ]
    assert predictions.notna().all(axis=None)


@pytest.mark.parametrize(
    "labels", [["-1", "1"], ["false", "true"], ["1", "2", "10"], ["0.0", "1.0"], ["007", "010"]]
)
def test_labels_come_back_as_typed_in_numeric_order(labels):
    model = fitted(churners().assign(churn=np.resize(labels[::-1], 200)))
    written = pd.read_csv(io.BytesIO(csv_bytes(model.predict(NEW))), dtype="str")
    assert list(written) == ["prediction", *(f"probability_{label}" for label in labels)]
    assert set(written["prediction"]) <= set(labels)


def test_new_names_reach_predictions_and_old_files_still_work():
    columns = {
        "years": {"source": "age"},
        "fate": {"source": "churn", "labels": {"yes": "left", "no": "stayed"}},
    }
    model = fitted(churners(), "fate", columns=columns)
    predictions = model.predict(NEW)
    assert list(predictions) == ["prediction", "probability_stayed", "probability_left"]
    pd.testing.assert_frame_equal(model.predict(NEW.rename(columns={"age": "years"})), predictions)


def test_several_targets_each_get_a_column():
    model = trained(prepared(churners(), "age", "income"), epochs=2).model
    assert list(model.predict(NEW)) == ["prediction_age", "prediction_income"]


def test_the_users_text_never_becomes_a_formula(model):
    cells = [
        "=1+1",
        "@SUM(A1)",
        "-2+3",
        "+cmd",
        " =1",
        "-1.5",
        "-",
        "a=b",
        "00123",
        "-1e-3",
        "<=50K",
        "x",
    ]
    table = lb.read(csv(NEW.assign(**dict.fromkeys(HOSTILE_NAMES, cells), prediction="old")))
    written = pd.read_csv(
        io.BytesIO(csv_bytes(with_predictions(table, model.predict(table)))), dtype="str"
    )
    assert list(written["'=1+1"]) == [f"'{cell.strip()}" for cell in cells[:5]] + cells[5:]
    assert set(written["prediction_in_file"]) == {"old"}


def test_the_model_file_gives_the_same_predictions_and_holds_no_code(model, tmp_path):
    model.save(tmp_path / "churn.layerbook")
    pd.testing.assert_frame_equal(
        lb.Model.load(tmp_path / "churn.layerbook").predict(NEW), model.predict(NEW)
    )
    with zipfile.ZipFile(tmp_path / "churn.layerbook") as archive:
        assert archive.namelist() == ["model.json", "weights.safetensors"]


def rewritten(model, change):
    content = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(model.to_bytes())) as old, zipfile.ZipFile(content, "w") as new:
        description = json.loads(old.read("model.json"))
        change(description)
        new.writestr("model.json", json.dumps(description))
        new.writestr("weights.safetensors", old.read("weights.safetensors"))
    return content.getvalue()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda model: model.to_bytes()[:300], "not a whole"),
        (lambda model: csv(NEW), "not a whole"),
        (lambda model: rewritten(model, lambda x: x["encoding"]["inputs"].pop()), "not a whole"),
        (lambda model: rewritten(model, lambda x: x.update(format=99)), "newer Layerbook"),
    ],
)
def test_a_bad_model_file_is_explained(model, damage, cause):
    with pytest.raises(lb.LayerbookError, match=cause):
        lb.Model.from_bytes(damage(model))


@given(st.data())
def test_a_model_file_with_any_byte_changed_is_refused_or_answers_the_same(model, data):
    content = bytearray(model.to_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    try:
        opened = lb.Model.from_bytes(bytes(content))
    except lb.LayerbookError:
        return
    assert opened.to_bytes() == model.to_bytes()


def test_a_strangers_model_file_writes_nothing_and_unpacks_within_bounds(
    model, tmp_path, monkeypatch
):
    def with_members(method, **members):
        content = io.BytesIO()
        with (
            zipfile.ZipFile(io.BytesIO(model.to_bytes())) as old,
            zipfile.ZipFile(content, "w", method) as new,
        ):
            for name, member in ({x: old.read(x) for x in old.namelist()} | members).items():
                new.writestr(name, member)
        return content.getvalue()

    (inner := tmp_path / "inner").mkdir()
    monkeypatch.chdir(inner)
    lb.Model.from_bytes(with_members(zipfile.ZIP_STORED, **{"../escaped": b"x"}))
    assert list(tmp_path.rglob("*")) == [inner]
    pickled = {"weights.safetensors": pickle.dumps(model.weights)}
    for content in (with_members(zipfile.ZIP_STORED, **pickled), with_members(zipfile.ZIP_BZIP2)):
        with pytest.raises(lb.LayerbookError, match="not a whole"):
            lb.Model.from_bytes(content)
    monkeypatch.setattr("layerbook.model.file.MOST_BYTES", 10**6)
    with pytest.raises(lb.LayerbookError, match="unpacks to more"):
        lb.Model.from_bytes(with_members(zipfile.ZIP_DEFLATED, padding=bytes(10**6)))


@given(st.integers(0, 1_000), st.integers(2, 5))
def test_scores_agree_with_scikit_learn(seed, width):
    random = np.random.default_rng(seed)
    labels, chances = np.resize(np.arange(width), 31), random.dirichlet(np.ones(width), 31)
    assert class_scores(labels, chances) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(labels, chances.argmax(1)),
            "balanced_accuracy": metrics.balanced_accuracy_score(labels, chances.argmax(1)),
            "log_loss": metrics.log_loss(labels, chances),
        }
    )
    truth = random.normal(size=chances.shape)
    functions = {
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
    }
    assert number_scores(truth, chances) == pytest.approx(
        {name: f(truth, chances) for name, f in functions.items()}
    )


def test_the_accuracy_interval_is_wilsons():
    assert accuracy_interval(31 / 32, 32) == pytest.approx((0.8426, 0.9945), abs=1e-4)


def test_evaluation_agrees_with_predicting_the_raw_test_rows():
    frame = churners()
    evaluation = trained(prepared(frame, "churn")).evaluation
    test, train = (frame.iloc[evaluation.dataset.parts[part].rows] for part in ("test", "train"))
    predicted = evaluation.model.predict(test)["prediction"]
    assert evaluation.scores["test"]["accuracy"] == (predicted == test.churn).mean()
    assert evaluation.baseline["test"]["accuracy"] == (test.churn == train.churn.mode()[0]).mean()
    np.testing.assert_array_equal(
        evaluation.confusion("test"), metrics.confusion_matrix(test.churn, predicted)
    )


def test_the_csv_keeps_every_digit_and_quotes_only_what_needs_it(monkeypatch):
    monkeypatch.setattr(scored, "BLOCK_CELLS", 0)
    frame = pd.DataFrame(
        {
            "id": [123456789012345.0, -0.0, np.nan],
            "a, b": [0.1 + 0.2, 1e300, -np.inf],
            "text": pd.Categorical(['say "hi"', None, "two\nlines"]),
            "flag": [True, False, True],
            "day": pd.to_datetime(["2024-01-31", None, "2024-02-01"]),
        }
    )
    header = 'id,"a, b",text,flag,day\n'
    rows = (
        '123456789012345,0.30000000000000004,"say ""hi""",True,2024-01-31\n'
        "0,1e+300,,False,\n"
        ',-inf,"two\nlines",True,2024-02-01\n'
    )
    assert csv_bytes(pd.concat([frame] * 1_000)).decode() == header + rows * 1_000
    assert csv_bytes(frame[:0]).decode() == header
    assert csv_bytes(frame[1:2]).decode() == header + "0,1e+300,,False,\n"


@pytest.mark.parametrize("name", [*HOSTILE_NAMES, '"); quit() #', "back\\slash\n"])
def test_the_users_text_stays_text_in_generated_python(name):
    data = lb.Data(source=name, targets=[name], columns={name: {"labels": {name: name}}})
    assert eval(python(data, {}), {"lb": lb}) == data


def test_a_model_is_evaluated_on_its_data_despite_rounding_but_on_no_other():
    frame = spenders()
    model = trained(prepared(frame, "spend"), epochs=1).model
    rounded_otherwise = prepared(frame.assign(age=np.nextafter(frame.age, 99)), "spend")
    assert rounded_otherwise.encoding != model.encoding
    assert lb.evaluate(model, rounded_otherwise).scores["test"]["rmse"] > 0
    with pytest.raises(lb.LayerbookError, match="other data"):
        lb.evaluate(model, prepared(frame.assign(age=frame.age + 0.001), "spend"))


@pytest.mark.parametrize(
    ("typed", "kept"),
    [("{}/a.csv", "a.csv"), ("../secret/a.csv", "a.csv"), ("in/a.csv", "in/a.csv")],
)
def test_a_model_file_tells_of_no_folder_beyond_the_working_one(tmp_path, monkeypatch, typed, kept):
    (folder := tmp_path / "secret" / "in").mkdir(parents=True)
    monkeypatch.chdir(folder.parent)
    spenders().to_csv(path := typed.format(folder), index=False)
    model = lb.train(path, target="spend", baseline="linear").model
    assert lb.Model.from_bytes(model.to_bytes(), "m").origin.experiment.data.source.file == kept
