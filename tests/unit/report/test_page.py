import html
import re
import shutil
import subprocess
import sys

from ansible_collections.accelops.cluster.plugins.plugin_utils import report
from ansible_collections.accelops.cluster.plugins.plugin_utils.findings import Finding
from ansible_collections.accelops.cluster.plugins.plugin_utils.report import series
from tests.unit.report.runs import Run, whole

MARKUP = """"'></svg></pre></style><img src=x onerror=console.log(1)><script>console.log(2)</script>{{ 7 * 191 }}"""
CURVE = [{"size_bytes": 1 << power, "value": float(power)} for power in (10, 20, 30)]


def chromium(page, profile):
    """The page as the browser holds it, and the lines of its console. No name resolves."""
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert program, "Install chromium: tools/setup browser"
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-proxy-server"]
    options += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={profile}", "--enable-logging=stderr"]
    done = subprocess.run(
        [program, *options, "--dump-dom", page.as_uri()], capture_output=True, check=True, timeout=120
    )
    return done.stdout.decode(), [line for line in done.stderr.decode().splitlines() if "CONSOLE" in line]


def test_it_opens_offline_and_markup_stays_text(tmp_path):
    def spoil(facts):
        facts["node"]["system"]["serial"] = facts["nvidia"]["devices"][0]["name"] = MARKUP

    run = whole(tmp_path, 8)
    run.node(MARKUP, findings=[Finding(MARKUP, "critical", f"显卡 {MARKUP}", f"{MARKUP} `{MARKUP}`")], change=spoil)
    texts = dict.fromkeys(("title", "unit", "group", "detail", "command", "basis", "adapter", "flavour"), MARKUP)
    run.result([MARKUP], 9.0, "fail", MARKUP, curve=CURVE, **texts).publish()
    dom, console = chromium(run.place / "report.html", tmp_path / "profile")
    assert console == []
    tags = re.sub(r'="[^"]*"', "", dom)
    assert not re.findall(r"<(?:script|img|iframe)|1337", re.sub(r"<svg.*?</svg>", "", tags, flags=re.DOTALL))
    assert "<script" not in tags
    assert f"显卡 {html.escape(MARKUP, quote=False)}" in dom
    assert dom.count("<svg") == 4

    # The console is really heard: the page's own policy complains of a script.
    (tampered := tmp_path / "tampered.html").write_text(run.html.replace("</body>", "<script>1</script></body>"))
    assert chromium(tampered, tmp_path / "profile")[1]


def test_every_link_leads_somewhere_near(tmp_path):
    run = whole(tmp_path, 40).publish()
    anchors = {f"#{name}" for name in re.findall(r' id="([^"]+)"', run.html)}
    links = set(re.findall(r'(?:href|src)="([^"]+)"', run.html)) - anchors - {"data:,"}
    assert links
    assert [link for link in links if not (run.place / link).is_file()] == []
    assert run.html.index("mlx5_2 runs at PCIe x8") < run.html.index("close to its limit") < run.html.index('id="map"')
    assert run.html.count('<tr id="row') == 3  # the bad node, the hot ones, and the rest
    assert '<p class="odd"><b>gpu07</b>: 550.90.07</p>' in run.html


def test_failed_runs_keep_their_logs_when_room_is_short(tmp_path, monkeypatch):
    monkeypatch.setattr(series, "LOG_CHARACTERS", 10)
    monkeypatch.setattr(series, "COMMAND_CHARACTERS", 500)
    run = Run(tmp_path).node("a").result("a", text="sound run").result("a", text="sound run")
    run.result("a", None, "fail", "first line\n" + "filler\n" * 100_000 + "last line\n").publish()
    assert all(words in run.html for words in ("first line", "last line", "the other 1 command"))
    assert "sound run" not in run.html
    assert len(run.html) < 60_000


def test_further_figures_get_a_column_only_where_they_vary(tmp_path):
    run = Run(tmp_path).node("a").result("a", size_bytes=8 << 30, efficiency=0.72)
    run.result("a", size_bytes=8 << 30, efficiency=0.5).publish()
    assert all(words in run.html for words in (">Size 8 GiB", '<th class="n">Efficiency</th>', "72.0%", "50.0%"))


def test_flat_and_empty_figures_draw(tmp_path):
    run = Run(tmp_path).node("a")
    for _ in range(20):
        run.result("a", 0.0, "fail", expected=None, curve=[{**point, "value": 0.0} for point in CURVE])
        run.result("a", None, "unjudged", title="other", expected=None, curve=[{"size_bytes": 0, "value": None}])
    assert run.publish().html.count("<svg") == 2


def test_without_the_chart_library_it_names_the_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygal", None)
    monkeypatch.delitem(sys.modules, f"{report.__name__}.charts", raising=False)
    monkeypatch.delattr(report, "charts", raising=False)
    run = Run(tmp_path).node("a").result("a")
    assert "pygal" not in run.publish().summary
    run.result("a", curve=CURVE).publish()
    assert "-m pip install pygal" in run.summary
    assert "-m pip install pygal" in run.html
    assert run.results["verdict"] == "pass"
