from tests.analysis.samples import crop
from tests.cli.program import files_in, reports, run
from tests.files.inputs import png


def test_it_draws_eight_captioned_slides_with_the_codecs_own_figures(tmp_path):
    image, folder = tmp_path / "a.png", tmp_path / "slides"
    image.write_bytes(png(crop()))
    lines = run("explain", image, "-o", folder, "--format", "svg").stdout.splitlines()
    slides = {name: (folder / name).read_text(encoding="utf-8") for name in files_in(folder)}
    assert len(slides) == 8
    for line, (name, slide) in zip(lines, slides.items(), strict=True):
        assert line.split(f"{name}: ")[1] in slide
    assert all(f"{share}% needs k = " in slides["3_eigenvalues.svg"] for share in (80, 95, 99))
    (report,) = reports("compress", image, "-k", 4)
    assert f"k = 4: {report['size_bytes']:,} bytes" in slides["5_reconstructions.svg"]
    assert f"{report['psnr_db']:.1f} dB, {report['retained_variance']:.2%}" in slides["5_reconstructions.svg"]


def test_one_slide_in_the_way_stops_them_all(tmp_path):
    (tmp_path / "a.png").write_bytes(png(crop()))
    (tmp_path / "8_bytes.png").write_text("mine")
    assert "use -f" in run("explain", tmp_path / "a.png", "-o", tmp_path, status=1).stderr
    assert files_in(tmp_path) == ["8_bytes.png", "a.png"]
