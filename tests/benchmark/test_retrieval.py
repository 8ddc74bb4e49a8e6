import itertools
import json
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import pytrec_eval

from cutline.benchmark import bench, compare, submit
from cutline.benchmark.metrics.retrieval import judge, ranked
from cutline.benchmark.results.history import history
from cutline.benchmark.results.leaderboard import leaderboards
from cutline.benchmark.tasks.retrieval import matching
from cutline.benchmark.tasks.retrieval.captions import masked
from cutline.benchmark.tasks.retrieval.near_ties import MARGIN
from cutline.dataset import CutlineError, build, draw_pool, import_path, load
from cutline.models.features.encoder import SIGLIP, Encoder, EncoderError
from cutline.workflows.newsroom import synthetic_stories
from tests.support import ROOT, cutline

TREC = {
    "recall_at_1": "success_1",
    "recall_at_5": "success_5",
    "recall_at_10": "success_10",
    "mrr": "recip_rank",
    "ndcg_at_10": "ndcg_cut_10",
}


def trec_eval(scores, same):
    """Each query's values, from (queries, answers) scores."""
    qrels = {str(q): {str(a): 1 for a in np.flatnonzero(same == own)} for q, own in enumerate(same)}
    run = {
        str(q): {str(a): float(s) for a, s in enumerate(row) if s > -np.inf} for q, row in enumerate(scores)
    }
    found = pytrec_eval.RelevanceEvaluator(qrels, {"success", "recip_rank", "ndcg_cut"}).evaluate(run)
    return pd.DataFrame([{ours: found[q][theirs] for ours, theirs in TREC.items()} for q in qrels])


def test_agrees_with_trec_eval_with_shared_captions_short_runs_and_stories():
    random = np.random.default_rng(0)
    same, story = np.maximum(random.integers(70, size=90), 12), np.arange(90) // 30
    scores = random.random((90, 90)) + 0.3 * (same == same[:, None])
    scores[::2][scores[::2] < 0.7] = -np.inf
    pd.testing.assert_frame_equal(judge(ranked(scores, same), same), trec_eval(scores, same))
    within = judge(ranked(scores, same), same, story)[:30]
    pd.testing.assert_frame_equal(within, trec_eval(scores[:30, :30], same[:30]))


def test_a_tie_scores_the_mean_over_all_its_orders():
    same, scores = np.array([0, 0, 1, 2, 0, 3]), np.tile([1.0, 1, 1, 1, 0, 2], (6, 1))
    untied = (scores + np.array([*order, 0, 0]) / 10 for order in itertools.permutations(range(4)))
    expected = sum(trec_eval(each, same) for each in untied) / 24
    pd.testing.assert_frame_equal(judge(ranked(scores, same), same), expected)


def test_rounding_changes_no_recall_and_few_vectors_are_made_again(monkeypatch):
    random, size = np.random.default_rng(0), 400
    same = np.minimum(np.arange(size), size - 5)
    texts, noise, *errors = random.normal(size=(4, size, 64)) / 16
    true = {"photo": 0.35 * texts[same] + noise, "text": texts}
    rounded = {what: true[what] + 4 * MARGIN * error for what, error in zip(true, errors, strict=True)}
    again = []

    def embeddings(what):
        def embed(kind, workspace, keys, *_, exact=False):
            again.extend(keys if exact else ())
            return (true if exact else rounded)[what][np.array(keys, int)]

        return embed

    def recalls(scores):
        return pd.concat(judge(ranked(each, same), same).filter(like="recall") for each in (scores, scores.T))

    monkeypatch.setattr(matching, "reads_text", lambda _: True)
    for what in true:
        monkeypatch.setattr(matching, f"{what}_embeddings", embeddings(what))
    matcher = matching.Matcher(SimpleNamespace(workspace=None), SimpleNamespace(input_kind=""))
    pool = pd.DataFrame({"sha256": np.arange(size).astype(str), "path": ""})
    (scores,) = matcher._by_cosine(pool, [SimpleNamespace(texts=same.astype(str).tolist())])
    exactly, roughly = (recalls(vectors["photo"] @ vectors["text"][same].T) for vectors in (true, rounded))
    assert recalls(scores).equals(exactly) and not roughly.equals(exactly)
    assert len(again) < size


def test_a_pool_has_its_size_and_whole_stories_and_overlaps_the_next_releases():
    photos = pd.DataFrame({"story": np.arange(3000) // 7, "clean_caption": ["", "A caption."] * 1500})
    pool = draw_pool(photos[:2800])
    assert len(pool) == 1000 and pool["clean_caption"].all() and pool.index.is_monotonic_increasing
    assert len(photos[photos["story"].isin(pool["story"]) & (photos["clean_caption"] != "")]) < 1004
    assert len(pool.index.intersection(draw_pool(photos[200:]).index)) > 900
    assert not pool.equals(draw_pool(photos[:2800], seed=1)) and len(draw_pool(photos[:100])) == 50


def test_names_are_masked_wherever_they_stand():
    caption = "Ann B. de Lee's dog and Mr. Lee greet Annie, de facto in Leeds."
    assert (
        masked(caption, ["Ann B. de Lee"]) == "someone's dog and Mr. someone greet Annie, de facto in Leeds."
    )


def test_models_of_words_and_of_captions_are_ranked_and_compared(workspace, monkeypatch):
    example = re.findall(r"```python\n(.*?)```", (ROOT / "docs/retrieval.md").read_text(), re.S)[-1]
    (workspace / "linear.py").write_text(example)
    monkeypatch.syspath_prepend(workspace)
    done = bench(workspace, ["frequency", "crm", "linear:Linear"], task="retrieval")
    done.raise_failures()
    prior, crm, linear = done.results
    for name in ("photo_mrr", "photo_ndcg_at_10", "caption_recall_at_5", "masked_photo_recall_at_1"):
        assert prior.metrics[name] == pytest.approx(prior.chance[name])
    assert min(crm.score, linear.score) > 2 * prior.score and crm.parameters and "pool" in crm.sample
    assert crm.metrics["masked_photo_mrr"] != crm.score and crm.metrics["caption_mrr"] > 2 * prior.score
    assert bench(workspace, ["crm"], task="retrieval").results == [crm]

    (board,) = (board for board in leaderboards(load(workspace)) if board.task == "retrieval")
    assert board.columns[2] == "MRR" and [row[1] for row in board.rows()[2:]] == ["frequency", "chance"]
    found = compare(workspace, "crm", "frequency", task="retrieval")
    assert (found.verdict, found.difference) == ("clear", pytest.approx(crm.score - prior.score))
    assert history(load(workspace)).of("retrieval")[0].lead("crm") == pytest.approx(found.difference)


def test_runs_and_embeddings_are_submitted_and_compared_on_later_photos(workspace):
    pool = draw_pool(load(workspace).photos.query("split == 'test'"))
    ids, same, days = pool["id"].tolist(), pd.factorize(pool["clean_caption"])[0], pool["published"].dt.date
    photos, noise = np.random.default_rng(0).normal(size=(2, len(ids), 8))
    captions = photos + noise
    cosines = captions @ photos.T / np.outer(*(np.linalg.norm(v, axis=1) for v in (captions, photos)))
    table = pd.DataFrame(
        {"id": ids, "photo_embedding": photos.tolist(), "caption_embedding": captions.tolist()}
    )
    table.to_parquet(workspace / "vectors.parquet")
    table[::-1].to_csv(workspace / "text.csv")
    lines = (f"{ids[c]} Q0 {ids[p]} 0 {cosines[c, p]} mine\n" for c, p in np.ndindex(cosines.shape))
    (workspace / "run.txt").write_text("".join(lines))

    (by_run,) = json.loads(
        cutline(workspace, "submit", workspace / "run.txt", "--task", "retrieval", "--json").stdout
    )
    expected = {
        f"{direction}_{name}": value
        for direction, scores in (("photo", cosines), ("caption", cosines.T))
        for name, value in trec_eval(scores, same).mean().items()
    }
    assert by_run["task"] == "retrieval" and {n: by_run["metrics"][n] for n in expected} == pytest.approx(
        expected
    )
    for file in ("vectors.parquet", "text.csv"):
        result = submit(workspace, workspace / file, task="retrieval", training_data_ends=days.iloc[40])
        assert result.metrics == pytest.approx(by_run["metrics"])
    late = np.flatnonzero(days > days.iloc[40])
    found = compare(workspace, "vectors", "text", task="retrieval")
    assert found.a_value == pytest.approx(trec_eval(cosines[np.ix_(late, late)], same[late])["mrr"].mean())

    for wrong, message in (
        (table[1:], f"no embedding.*{ids[0]}"),
        (pd.concat([table, table[:1]]), "duplicate ids"),
        (table.assign(photo_embedding=photos[:, :3].tolist()), "different lengths: 3 and 8"),
        (table.assign(photo_embedding="[1 2 ... 3]"), "line 2: an embedding must be"),
        (table.drop(columns="id"), "needs the columns"),
    ):
        wrong.to_csv(workspace / "wrong.csv", index=False)
        with pytest.raises(CutlineError, match=message):
            submit(workspace, workspace / "wrong.csv", task="retrieval")


def test_an_encoder_matches_by_cosine_and_embeds_only_the_pool(tmp_path, monkeypatch):
    try:
        encoder = Encoder(SIGLIP)
    except EncoderError as error:
        pytest.skip(str(error))
    subjects, rows = (" cat ", "coffee", "rocket"), []
    for subject in subjects:
        stories = [story for story in synthetic_stories(60) if subject in story.caption]
        for split, story in zip(("train", "test"), stories, strict=False):
            (tmp_path / f"{len(rows)}.jpg").write_bytes(story.photo())
            rows.append({"image": f"{len(rows)}.jpg", "caption": story.caption, "split": split})
    pd.DataFrame(rows).to_csv(tmp_path / "manifest.csv", index=False)
    import_path(tmp_path, tmp_path / "manifest.csv")
    build(tmp_path)
    embedded, embed = [], Encoder.embed
    monkeypatch.setattr(
        Encoder,
        "embed",
        lambda self, images, exact: embedded.extend(images) or embed(self, images, exact=exact),
    )
    (result,) = bench(tmp_path, task="retrieval", encoder=encoder.name).results
    assert (result.model, result.encoder, result.parameters, len(embedded)) == ("zero-shot", SIGLIP, {}, 3)
    for name in ("photo_mrr", "caption_mrr", "masked_photo_mrr"):
        assert result.metrics[name] == pytest.approx(1)
