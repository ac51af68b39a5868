"""`pentacl bench` and `pentacl tune`: their rows and their arithmetic, never their speed."""

import os
import pty
import signal
import subprocess

from program import PROGRAM, ProgramTest, parse_csv

TRIL = "mask,tril,f32,nchw,64x64,"


class Bench(ProgramTest):
    def test_rows_follow_the_list_and_count_the_bytes_that_must_move(self) -> None:
        self.write_cases(
            '"scan, ""big""",cross_scan,f32,nchw,4x32x32x32,',
            "merge,cross_merge,f32,nchw,4x32x32x32,",
            "up,upsample_nearest2d,f32,nchw,4x32x32x32,out=64x96",
            "unmatched,tril,f32,nchw,4x4,",
            "norm,group_norm,f32,nchw,4x32x32x32,groups=4",
            "conv,conv_instance_norm_relu,f32,nchw,4x32x32x32,cout=16;k=1;variant=general",
            "broken,group_norm,f32,nchw,1x4x4x4,groups=3",
        )
        result = self.pentacl("bench ^[^u]|^up$ --cases cases.csv --csv --verify", 1)
        self.assertTrue(result.stdout.startswith("id,variant,time_us,copy_us,"))
        self.assertRegex(result.stderr, "broken.*groups")
        rows = {row["id"]: row for row in parse_csv(result.stdout)}
        moved = {'scan, "big"': 5, "merge": 5, "up": 7, "norm": 2, "conv": 1.5}
        self.assertEqual(list(rows), list(moved))
        input_copy_us = float(rows["merge"]["copy_us"]) / 5
        for name, row in rows.items():
            self.assertAlmostEqual(float(row["copy_us"]) / input_copy_us, moved[name], delta=0.05)
            share = float(row["copy_us"]) / float(row["time_us"])
            self.assertAlmostEqual(float(row["share"]), share, delta=0.01 * share + 0.001)
        flops = float(rows["conv"]["tflop_per_s"]) * float(rows["conv"]["time_us"]) * 1e6
        self.assertAlmostEqual(flops / (2 * 4 * 16 * 32 * 32 * 32), 1, delta=0.01)
        self.assertEqual(rows["conv"]["variant"], "general")

    def test_a_wrong_variant_gets_no_time_and_a_foreign_one_is_skipped(self) -> None:
        self.break_general_tril()
        self.write_cases(TRIL)
        variants = "--variant nonesuch --variant general --variant auto"
        result = self.pentacl(f"bench --cases cases.csv --csv --verify {variants}", 1)
        self.assertIn("mask, nonesuch: skipped", result.stderr)
        self.assertIn("mask, general: WRONG", result.stderr)
        (row,) = parse_csv(result.stdout)
        self.assertNotEqual(row["variant"], "general")

    def test_overheads_plan_random_shapes_without_compiling(self) -> None:
        (row,) = parse_csv(self.pentacl("bench --overheads ^tril$ --csv").stdout)
        self.assertEqual((row["op"], row["shapes"]), ("tril", "1000"))
        self.assertLessEqual(float(row["median_us"]), float(row["max_us"]))

    def test_refusals(self) -> None:
        self.write_cases(TRIL, "bad,tril,f32,nchw,4by4,")
        for command in ("bench", "tune"):
            self.refused(f"{command} (", 2, "not a regular expression")
            self.refused(f"{command} nonesuch", 1, "no case .* 'nonesuch'")
            self.refused(f"{command} --cases absent.csv", 1, "absent.csv: No such file")
            self.refused(f"{command} --cases cases.csv", 1, "cases.csv: line 3: shape: '4by4'")
            self.refused(f"{command} --builtin nonesuch", 2, "neighbours")
        self.refused("tune --budget 0", 2, "above 0")
        self.refused("bench --overheads --cases cases.csv", 2, "makes its own cases")
        self.refused("cache warm --op group_norm --dtype u8", 2, "none of these operators takes")


class Tune(ProgramTest):
    def assert_plans_use(self, variant: str) -> None:
        self.assertIn(variant, (self.folder / "tuning.txt").read_text())
        self.save_normal("x.npy", 64, 64)
        self.assertIn(f"by {variant} on", self.pentacl("run tril x.npy -o out.npy").stdout)

    def test_later_plans_use_the_winner(self) -> None:
        self.write_cases(TRIL)
        result = self.pentacl("tune --cases cases.csv --budget 1 --csv --verbose")
        (row,) = parse_csv(result.stdout)
        self.assertIn(f"mask {row['variant']}: ", result.stderr)
        self.assertNotIn("\r", result.stderr)
        self.assert_plans_use(row["variant"])

    def test_a_terminal_shows_progress_and_an_interrupt_keeps_the_best(self) -> None:
        self.write_cases(TRIL, "never,tril,f32,nchw,4096x4096,")
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        with subprocess.Popen(
            [PROGRAM, "tune", "--cases", "cases.csv", "--budget", "600", "--csv"],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=terminal,
            text=True,
        ) as tuner:
            os.close(terminal)
            shown = b""
            while b"[1/2] mask: 1 tried" not in shown:
                shown += os.read(screen, 4096)
            tuner.send_signal(signal.SIGINT)
            rows = parse_csv(tuner.communicate()[0])
        self.assertEqual((tuner.returncode, [row["id"] for row in rows]), (1, ["mask"]))
        self.assert_plans_use(rows[0]["variant"])
