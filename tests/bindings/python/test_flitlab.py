"""Run on an installed package by .ci/packages."""

import contextlib
import json
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from pathlib import Path
from typing import Any

import flitlab

EXAMPLES = Path(__file__).parents[3] / "examples"
POOLING = EXAMPLES / "pooling.toml"
MOVE = EXAMPLES / "c" / "move.toml"
FEW = {"traffic.load.requests": 5000}
ENDLESS = {"traffic.load.requests": 500_000_000}


def program(*arguments: str | Path) -> Any:
    command = [sys.executable, "-m", "flitlab", *arguments, "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)


class Scenarios(unittest.TestCase):
    def test_results_are_those_of_the_program(self) -> None:
        printed = program("run", POOLING, "--set", "traffic.load.requests=5000", "--check")
        self.assertTrue(printed["ok"])
        self.assertEqual(flitlab.run(POOLING, FEW, check=True), printed)

    def test_dicts_describe_what_a_file_does(self) -> None:
        scenario = {
            "seed": 1,
            "host": {"cpu": {}},
            "device": {"mem": {"capacity": "64GiB", "bandwidth": "unlimited"}},
            "link": {"slot": {"between": ("cpu", "mem"), "ber": 0.0, "sync_header_bypass": True}},
            "region": {"far": {"host": "cpu", "targets": ["mem"]}},
            "traffic": {"load": {"region": "far", "pattern": "sequential", "outstanding": 1024}},
        }
        self.assertEqual(flitlab.run(scenario, FEW), flitlab.run(EXAMPLES / "direct.toml", FEW))

    def test_bad_input_names_its_cause(self) -> None:
        for scenario, settings, cause in [
            ("no-such.toml", {}, "cannot be read"),
            (POOLING, {"link.up.width": 3}, "link.up.width"),
            (POOLING, {"link.up.width": None}, "no place for None"),
            (POOLING, {"link.up.flit": '68b", rate = "'}, "link.up.flit"),
            ("pooling\0.toml", {}, "null character"),
            ({"hots": {"cpu": {}}}, {}, "^hots.cpu: unknown key 'hots'.*host"),
            ({"seed": 1, "link": {"up": {"width": 3}}}, {}, "^link.up.width: expected"),
            ({"host": {"a": {}}, "device": {"a": {}}}, {"link.up.between": ["a", "a"]}, "by host.a$"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(flitlab.InputError, cause):
                flitlab.Fabric(scenario, settings)

    def test_a_trace_may_be_a_path_and_a_fault_does_not_read_it(self) -> None:
        replay = EXAMPLES / "workloads" / "replay.toml"
        with tempfile.TemporaryDirectory() as folder:
            trace = Path(shutil.copy(replay.with_name("add.lackey.xz"), folder))
            fabric = flitlab.Fabric(replay, {"traffic.app.trace": trace})
            hidden = trace.rename(trace.with_name("hidden"))
            fabric.inject("retrain", at="1s")
            hidden.rename(trace)
            self.assertEqual(fabric.run()["traffic"], flitlab.run(replay)["traffic"])

    def test_a_trace_is_found_after_a_change_of_folder(self) -> None:
        with contextlib.chdir(EXAMPLES / "workloads"):
            fabric = flitlab.Fabric("replay.toml")
        self.assertEqual(fabric.run()["traffic"]["app"]["reads"], 768)

    def test_stepping_changes_nothing(self) -> None:
        fabric = flitlab.Fabric(POOLING, FEW)
        fabric.boot()
        start = fabric.now_ns
        fabric.advance(1000.5)
        self.assertAlmostEqual(fabric.now_ns, start + 1000.5, places=5)
        self.assertTrue(0 < fabric.results()["traffic"]["load"]["reads"] < 3333)
        self.assertEqual(fabric.run(), flitlab.run(POOLING, FEW))
        for span in (-1, float("nan"), 1e30):
            self.assertRaises(flitlab.InputError, fabric.advance, span)


class Use(unittest.TestCase):
    def setUp(self) -> None:
        self.fabric = flitlab.Fabric(MOVE, {"switch.sw.eid": 8})

    def test_memory_holds_any_bytes(self) -> None:
        data = bytes(range(256))
        self.fabric.write("at_a", 7, bytearray(data))
        self.assertEqual(self.fabric.read("at_a", 6, 258), b"\0" + data + b"\0")
        self.assertRaises(flitlab.InputError, self.fabric.read, "at_a", self.fabric.region("at_a")["size"], 1)
        self.assertRaises(flitlab.InputError, self.fabric.read, "at_a", -1, 1)
        self.assertRaises(TypeError, self.fabric.write, "at_a", 0, 5)

    def test_a_device_moves(self) -> None:
        self.assertRaisesRegex(flitlab.Error, "offline", self.fabric.read, "at_b", 0, 1)
        with self.assertRaises(flitlab.ManagementError) as refusal:
            self.fabric.manage("bind", device="mem", host="b")
        self.assertEqual(refusal.exception.details["kind"], "refused")
        self.fabric.manage("unbind", device="mem", host="a")
        self.fabric.manage("bind", device="mem", host="b")
        self.fabric.write("at_b", 0, b"moved")
        self.assertEqual(self.fabric.read("at_b", 0, 5), b"moved")

    def test_a_command_gives_its_code_and_output(self) -> None:
        code, output = self.fabric.command(8, 0x0001)
        self.assertEqual((code, len(output)), (0, 18))
        self.assertEqual(self.fabric.command(8, 0xFFFE), (3, b""))

    def test_a_fault_shows_in_the_events(self) -> None:
        self.fabric.boot()
        self.fabric.watch("ltssm")
        self.fabric.inject("retrain", link="down", at="1us")
        start = self.fabric.now_ns
        self.fabric.advance(100_000)
        first = self.fabric.events()[0]
        self.assertEqual((first["where"], first["name"]), ("down.dsp", "Recovery.RcvrLock"))
        self.assertAlmostEqual(first["time_ns"], start + 1000, places=3)
        self.assertEqual(self.fabric.events(), [])


class Decoding(unittest.TestCase):
    def test_bytes_and_text_decode_alike(self) -> None:
        for data in (b"\x00\x08\x81\x01", bytearray([0x00, 0x08, 0x81, 0x01]), "00 08 81 01"):
            [record] = flitlab.decode("almp", data)["records"]
            self.assertEqual((record["ok"], record["state"].lower()), (True, "active"))

    def test_documents_are_those_of_the_program(self) -> None:
        for kind, name, keys, options in [
            ("flit68", "write-and-read.hex", {"direction": "down"}, ["--direction=down"]),
            (
                "flit68",
                "write-and-read.hex",
                {"direction": "up", "io_only": True},
                ["--direction=up", "--io-only"],
            ),
            ("tlp", "dmesg.txt", {"flit_mode": True}, ["--flit-mode"]),
            ("config", "lspci.txt", {}, []),
        ]:
            path = EXAMPLES / "decode" / name
            with self.subTest(options):
                printed = program("decode", kind, path, *options)
                self.assertEqual(flitlab.decode(kind, path.read_text(), **keys), printed)

    def test_a_bad_record_is_a_result_and_a_bad_call_is_an_error(self) -> None:
        self.assertFalse(flitlab.decode("flit256", b"\xff" * 256, layout="lopt")["ok"])
        self.assertRaisesRegex(flitlab.InputError, "no kind", flitlab.decode, "alp", b"1")
        self.assertRaisesRegex(flitlab.InputError, "not for tlp", flitlab.decode, "tlp", b"1", io_only=True)
        self.assertRaisesRegex(flitlab.InputError, "holds no", flitlab.decode, "tlp", b"")
        self.assertRaisesRegex(flitlab.InputError, "'left'", flitlab.decode, "tlp", b"1", direction="left")


class LongRuns(unittest.TestCase):
    def test_another_thread_runs_meanwhile_and_ctrl_c_stops_it(self) -> None:
        fabric = flitlab.Fabric(POOLING, ENDLESS)
        fabric.boot()
        refusals = []

        def meddle() -> None:
            time.sleep(0.3)
            try:
                fabric.results()
            except flitlab.Error as error:
                refusals.append(str(error))
            signal.raise_signal(signal.SIGINT)

        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, previous)
        thread = threading.Thread(target=meddle)
        thread.start()
        self.assertRaises(KeyboardInterrupt, fabric.run)
        thread.join()
        self.assertRegex(refusals[0], "in use")
        reads = fabric.results()["traffic"]["load"]["reads"]
        fabric.advance(1000)
        self.assertGreater(fabric.results()["traffic"]["load"]["reads"], reads)


if __name__ == "__main__":
    unittest.main()
