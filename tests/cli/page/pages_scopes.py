"""The profiles for page.test.mjs."""

from command import MS, ODD_NAMES, US, begin, count, everything, mark, on_device, pool, scope, write
from pages import LARGEST, Pages, by_hand


def training():
    """Two streams, a scope with enough calls to be sampled, and steps with counters."""
    return [
        mark("load"),
        scope("main",
              scope("upload", 3 * MS, count("device bytes", 2**30), count("samples", -5)),
              mark("train"),
              [on_device("forward", 900 * US + i * US, 40 * US, count("flops", 4e9),
                         count("samples", 32), on_device("prefetch", 400 * US, 9 * US, queue=2))
               for i in range(64)],
              mark("<b>check</b>"), scope("check", 2 * MS, count("<i>errors", 3)))]


def add_kernel(profile, parent, name, calls, ns, counters=None, dropped=0):
    """As CUPTI's records leave it in the file."""
    histogram = [[ns * 9 // 10, calls // 4], [ns, calls // 2], [ns * 11 // 10, calls // 4]]
    profile["nodes"].append({
        "id": len(profile["nodes"]) + 1, "name": name, "kernel": True, "count": 0, "total_ns": 0,
        "parent": next((node["id"] for node in profile["nodes"] if node["name"] == parent), 0),
        "counters": counters or {},
        "device": {"count": calls, "dropped": dropped, "total_ns": calls * ns,
                   "min_ns": histogram[0][0], "max_ns": histogram[2][0], "histogram": histogram}})


class Scopes(Pages):
    scripts = "page.test.mjs"

    def record_device_work(self):
        self.record("sampled.json", training(), KPROF_ASYNC_SAMPLE="16")
        gpu = self.record("gpu.json", training())
        gemm = "void gemm<float, 128>(float const*, float*)"
        add_kernel(gpu, "upload", "copy host to device", 8, 500 * US, {"bytes": 8e7})
        add_kernel(gpu, "upload", "memset", 4, 2 * US, {"bytes": 4096}, dropped=1)
        add_kernel(gpu, "forward", gemm, 64, 600 * US)
        add_kernel(gpu, "forward", "<img src=x>", 128, 50 * US)
        add_kernel(gpu, "check", gemm, 4, 700 * US)
        self.save("gpu.json", gpu)
        bare = by_hand()
        add_kernel(bare, None, "saxpy", 4, MS)
        self.save("bare.json", bare)
        for name in "gpu", "sampled":
            self.save_view(name, name, "kernels")

    def make(self):
        self.record("all.json", everything(), KPROF_TRACE="1000")
        self.record("pool.json", pool())
        self.record("empty.json", write("empty.json"))
        self.record("deep.json", [[begin("recurse"), US] for _ in range(256)], ["}"] * 256)
        self.record("wide.json", scope("main", [scope(f"n{i}", i + 1) for i in range(3000)]))
        odd = self.record("odd.json", [scope(name, MS) for name in ODD_NAMES], scope("long", US),
                          KPROF_TRACE="100")
        odd["nodes"][-1]["name"] = "long" * 5000
        odd["nodes"][0].update(file="</script><img>.c", line=7)
        odd["diagnostics"] = [{"kind": "<img>", "message": "<!--<script>", "count": 1}]
        self.save("odd.json", {**odd, "program": "<img src=x>"})
        one = self.record("one.json", scope("only", 100))
        self.save("one.json", {**one, "scope_ns": 20})
        one["nodes"][0].update(count=LARGEST, total_ns=LARGEST, self_ns=LARGEST)
        self.save("huge.json", one)
        self.record_device_work()
        self.kprof("export", "all.json", "-o", "device.html", "--metric", "device")
        self.export("all pool empty deep wide odd one huge gpu sampled bare")
