"""What each task's leaderboard shows. The truth gets the highest value on every one of these."""

# By task: each metric and its heading. Models are ranked, tested and compared by the first.
MEASURES_OF = {
    "annotation": {"map": "mAP", "photo_r_precision": "R-precision"},
    "retrieval": {
        "photo_mrr": "MRR",
        "photo_recall_at_1": "R@1",
        "photo_recall_at_10": "R@10",
        "caption_recall_at_1": "caption R@1",
    },
    "captioning": {"cider": "CIDEr", "bleu_4": "BLEU-4", "rouge_l": "ROUGE-L", "name_recall": "name recall"},
}
HIGHEST = {"cider": 10.0}  # of the metrics that are no fractions
