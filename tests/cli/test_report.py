"""tools/bench/report.py, on saved measurements whose means are known."""

import sys
from xml.etree import ElementTree

from program import ROOT, ProgramTest

REPORT = [sys.executable, "-B", str(ROOT / "tools" / "bench" / "report.py")]
FILES = {
    "cases": """id,op,size,dtype,layout,shape,params
a,tril,bulk,f32,nchw,4x4,
<b>|&,tril,bulk,f32,nchw,4x4,
tiny,tril,small,f32,nchw,4x4,
c,conv_instance_norm_relu,bulk,f32,nchw,1x1x4x4,cout=1;k=1
""",
    "ours": """id,variant,time_us,copy_us,tflop_per_s,launches
a,lines:span=1,100,90,,1
<b>|&,lines,100,40,,1
tiny,lines,5,0.1,,1
c,tiled,200,10,30,3
""",
    "clblast": "id,variant,time_us,copy_us\nc,clblast,600,10\n",
    "peers": """# Some <GPU>
id,eager_wall,eager,compiled,original,copy
a,900,800,400,failed,90
<b>|&,210,200,300,100,40
tiny,20,2,1,,0.1
c,500,400,,2000,10
""",
}


class Report(ProgramTest):
    def report(self, status: int = 0, **replaced: str) -> str:
        command = [*REPORT, "--out", "out", "--peak", "f32=60"]
        for name, text in (FILES | replaced).items():
            (self.folder / name).write_text(text)
            command += [f"--{name}", name]
        result = self.execute(command, status)
        return str(result.stderr if status else result.stdout)

    def test_tables(self) -> None:
        lines = self.report().splitlines()
        self.assertEqual((self.folder / "out" / "report.md").read_text().splitlines(), lines)
        odd = r"\<b\>\|\&"
        for line in [
            f"| tril | 2 | 60% | 40% ({odd}) | 2.00× | 1.00× ({odd}) | 4.00× | 1.00× (1 of 2) |  |",
            "| conv, f32 | 1 | 50% | 50% (c) | 2.00× | 2.00× (c) | 2.00× | 10.00× | 3.00× |",
            "| a | lines | 100.0 | 90.0 | 90% | 800.0 | 400.0 |  | 4.00× |",
            "| c | tiled | 200.0 | 30 | 50% | 600.0 | 400.0 | 2,000 | 2.00× |",
            "| tiny | lines | 5.0 | 1 | 20.0 | 4.00× | 2.0 | 1.0 |",
        ]:
            self.assertIn(line, lines)

    def test_chart_keeps_text_as_text_and_bars_to_scale(self) -> None:
        self.report()
        svg = ElementTree.parse(self.folder / "out" / "chart.svg")
        texts = {element.text for element in svg.iterfind(".//{*}text")}
        self.assertLessEqual({"Some <GPU>", "<b>|&", "4.00×"}, texts)
        widths = [float(bar.attrib["width"]) for bar in svg.iterfind("{*}g/{*}rect")]
        self.assertEqual([round(90 * width / widths[0]) for width in widths], [90, 40, 50])

    def test_unusable_measurements_are_named(self) -> None:
        header = "id,variant,time_us,copy_us\n"
        self.assertIn("no time for 'a'", self.report(1, ours=header))
        self.assertIn("time_us is 'fast'", self.report(1, ours=header + "a,v,fast,1\n"))
        self.assertIn("two rows have the id 'a'", self.report(1, ours=header + "a,v,1,1\n" * 2))
        self.assertIn("no column 'id'", self.report(1, peers="id;eager\n"))
        self.assertEqual(list((self.folder / "out").iterdir()), [])
