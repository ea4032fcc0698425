"""What goes into the decoys' root: invented data, the operator's public paths, and the layer that holds both."""

import base64
import os
import re
import subprocess
from pathlib import Path

import pytest
from ansible_collections.honeyfarm.deploy.plugins.modules import decoy_layer, decoy_public_files

CHECKOUT = Path(__file__).resolve().parents[2]


def invent(seed, to):
    template = CHECKOUT / "roles/decoy_image/templates/invented.yml.j2"
    task = ["-m", "template", "-a", f"src={template} dest={to}", "-e", f"__decoy_image_seed={seed}"]
    subprocess.run(
        ["ansible", "-i", "localhost,", "-c", "local", "all", *task], check=True, input=b"", capture_output=True
    )
    return to.read_text()


def test_invented_data_follows_from_the_seed_and_does_not_hold_it(tmp_path):
    first, again, other = (invent(seed, tmp_path / str(n)) for n, seed in enumerate(["seedOne", "seedOne", "seedTwo"]))
    assert first == again and "seedOne" not in first
    keys = [set(re.findall(r"\w{32,}", text)) for text in (first, other)]
    assert len(keys[0]) >= 3 and not keys[0] & keys[1]


def test_only_what_is_public_is_taken(tmp_path):
    site = tmp_path / "site"
    (site / ".git").mkdir(parents=True)
    for name, mode in {"page": 0o644, "key": 0o640, ".env": 0o644, ".git/config": 0o644}.items():
        (site / name).write_text(name)
        (site / name).chmod(mode)
    (site / "link").symlink_to(site / "key")
    os.utime(site / "page", ns=(7, 7))
    os.mkfifo(site / "pipe")
    assert decoy_public_files.collect([f" {site}/ "]) == [
        {"path": f"{site}", "type": "directory"},
        {"path": f"{site}/link", "type": "link", "target": f"{site}/key"},
        {"path": f"{site}/page", "mode": "0644", "mtime_ns": "7", "base64": base64.b64encode(b"page").decode()},
    ]


@pytest.mark.parametrize(
    ("path", "complaint"),
    [
        ("www", "absolute"),
        ("/", "system"),
        ("/var", "system"),
        ("/srv/../etc/ssl", "system"),
        ("/var/lib/honeyfarm/sessions", "system"),
        ("/srv/no/such", "does not exist"),
    ],
)
def test_bad_public_path_is_refused(path, complaint):
    with pytest.raises(ValueError, match=complaint):
        decoy_public_files.collect([path])


def test_too_much_is_refused(tmp_path):
    with (tmp_path / "big").open("wb") as big:
        big.truncate(1 << 40)
    with pytest.raises(ValueError, match="List less"):
        decoy_public_files.collect([str(tmp_path / "big")])


@pytest.fixture
def image(tmp_path):
    (tmp_path / "base/tmp").mkdir(parents=True)
    (tmp_path / "base/tmp").chmod(0o1777)
    (tmp_path / "base/tmp/list").write_text("one\n")
    return tmp_path


def test_layer_extends_the_base_and_keeps_its_predecessor(image):
    for name in ("site-1", "site-2", "site-3"):
        decoy_layer.publish(image, name, [{"path": "/tmp/list", "append": True, "content": name}])
    assert (image / "site/tmp/list").read_text() == "one\nsite-3"
    assert (image / "site/tmp").stat().st_mode & 0o7777 == 0o1777
    assert sorted(path.name for path in image.iterdir()) == ["base", "site", "site-2", "site-3"]


def test_layer_is_never_written_through_a_link(image):
    link = {"path": "/out", "type": "link", "target": str(image / "base")}
    with pytest.raises(ValueError, match="a link"):
        decoy_layer.publish(image, "site-1", [link, {"path": "/out/escaped", "content": ""}])
    assert not (image / "base/escaped").exists() and not (image / "site").exists()
