from click.testing import CliRunner
from shots import CROSSING, write_scene

from crowdforge.commands import main


def test_a_name_that_the_outputs_code_page_lacks_is_still_printed(tmp_path):
    scene = write_scene(tmp_path, CROSSING.replace("eastbound", "通勤"))
    result = CliRunner(charset="cp1252").invoke(main, ["check", str(scene)], catch_exceptions=False)
    assert r"\u901a\u52e4: 20" in result.stdout
