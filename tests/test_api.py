import subprocess
import sys


def test_json_of_a_run_without_features_starts_no_renderer_and_no_scikit_learn(tmp_path):
    script = """
import sys, pandas, psutil, reportgen
frame = pandas.DataFrame({"y_true": [0, 1] * 50, "y_score": [0.2, 0.7, 0.6, 0.4] * 25})
reportgen.build({"train": frame, "val": frame}).save(sys.argv[1])
assert not psutil.Process().children() and "sklearn" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "report.json"], check=True)
