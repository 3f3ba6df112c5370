import numpy as np

from cornerpoint.imaging.synthetic import synthetic_lesion
from tests.imaging.files import opened
from training.arguments import chosen_cases, parse_arguments
from training.frames import example
from training.pictures import classes_of, read_pictures


def test_a_folder_becomes_pictures_of_families(tmp_path):
    folder, rows = tmp_path / "photos", ["image_id,dx"]
    folder.mkdir()
    for seed, label in enumerate(["nv", "Nevus", "mel"] * 5 + ["Benign", "rare", "mel"]):
        image, mask, _ = synthetic_lesion(seed)
        (folder / f"p{seed:02}.jpg").write_bytes(image)
        if seed:
            (folder / f"p{seed:02}_mask.png").write_bytes(mask)
        rows.append(f"p{seed:02},{label}")
    (folder / "table.csv").write_text("\n".join(rows))
    (tmp_path / "aside.txt").write_bytes(b"p17 \r\n")
    line = [str(folder), "--output", "mine", "--leave-out", str(tmp_path / "aside.txt")]

    pictures = read_pictures(chosen_cases(parse_arguments(line)), tmp_path / "cache")
    classes = classes_of(pictures)

    assert [picture.id for picture in pictures] == [f"p{seed:02}" for seed in range(17)]
    assert classes.names == ["melanoma", "nevus"]
    assert classes.allowed[14:].tolist() == [[True, False], [False, True], [False, False]]
    assert classes.chances[14] > classes.chances[0] > classes.chances[16] == 0
    guessed, true = pictures[0].load()[..., 3] > 0, np.array(opened(synthetic_lesion(0)[1])) > 0
    assert (guessed & true).sum() / (guessed | true).sum() > 0.7
    rng = np.random.default_rng(0)
    assert {example(rng, picture).subject for picture in pictures * 8} == {0, 1, 2}
