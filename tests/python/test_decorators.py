"""The decorators, on every kind of function."""
import asyncio
import copy
import functools
import gc
import importlib.util
import inspect
import json
import pickle
import threading
import time
import unittest
import weakref

import kprof as kp
from support import Clock, InProcess, counts


@kp.profile
def add(a: int, b: int = 2, *, scale=1) -> int:
    """Adds."""
    return (a + b) * scale


class Model:
    @kp.profile
    def __init_subclass__(cls):
        cls.is_registered = True

    @kp.profile
    def method(self, x):
        return self, x

    @classmethod
    @kp.profile
    def inside_classmethod(cls):
        return cls

    @kp.profile
    @classmethod
    def around_classmethod(cls):
        return cls

    @kp.profile
    @staticmethod
    def static(x):
        return x

    @property
    @kp.profile
    def size(self):
        return 3


class Functions(InProcess):
    def test_names_and_signatures_are_kept(self):
        self.assertEqual(add(1, scale=2), 6)
        self.assertEqual((add.__name__, add.__doc__, add.__module__), ("add", "Adds.", __name__))
        self.assertEqual(str(inspect.signature(add)), "(a: int, b: int = 2, *, scale=1) -> int")
        self.assertEqual(inspect.getfullargspec(add).args, ["a", "b"])
        self.assertTrue(inspect.isfunction(add))
        self.assertIs(pickle.loads(pickle.dumps(add)), add)
        self.assertIs(copy.deepcopy(add), add)
        node = kp.profiler.get_node("add")
        self.assertEqual((node.file, node.line), (__file__, add.__code__.co_firstlineno))

    def test_methods(self):
        class Derived(Model):
            pass

        model = Derived()
        bound = model.method
        self.assertEqual([bound(1), model.method(x=1), Model.method(model, 1)], [(model, 1)] * 3)
        self.assertEqual(str(inspect.signature(bound)), "(x)")
        self.assertEqual((model.inside_classmethod(), model.around_classmethod(), model.static(4),
                          model.size, model.is_registered), (Derived, Derived, 4, 3, True))
        self.assertEqual(counts(), {"__init_subclass__": 1, "method": 3, "inside_classmethod": 1,
                                    "around_classmethod": 1, "static": 1, "size": 1})

    def test_other_callables(self):
        self.assertEqual(kp.profile(len)("ab"), 2)
        self.assertEqual(kp.profile(functools.partial(max, 5))(1), 5)
        cached = kp.profile(functools.lru_cache(abs))
        cached(-1)
        self.assertEqual(cached.cache_info().misses, 1)
        self.assertEqual(kp.named_profile("named")(add)(1), 3)
        self.assertEqual(counts(), {"len": 1, "max": 1, "abs": 1, "named": 1, "named.add": 1})

    def test_an_object_that_holds_scopes_can_be_copied(self):
        scope, function = copy.deepcopy([kp.named_profile("a"), kp.profile(functools.partial(dir))])
        with scope:
            function()
        self.assertEqual(counts(), {"a": 1, "a.dir": 1})

    @unittest.skipUnless(importlib.util.find_spec("cloudpickle"), "it needs cloudpickle")
    def test_a_copy_by_cloudpickle_records_too(self):
        @kp.profile
        def fall(depth=1):
            return depth and fall(depth - 1)

        @kp.profile
        def rows():
            yield fall()

        copied = pickle.loads(importlib.import_module("cloudpickle").dumps(rows))
        self.assertEqual(list(copied()), [0])
        self.assertEqual(counts(), {"rows": 1, "rows.fall": 1, "rows.fall.fall": 1})

    def test_an_exception_passes_through_recursion(self):
        @kp.profile
        def fall(depth):
            return fall(depth - 1) if depth else 1 / 0

        self.assertRaises(ZeroDivisionError, fall, 2)
        self.assertEqual(counts(), {"fall": 1, "fall.fall": 1, "fall.fall.fall": 1})

    def test_a_decorated_closure_is_collected(self):
        def make():
            @kp.profile
            def cyclic():
                return cyclic
            return weakref.ref(cyclic)

        reference = make()
        gc.collect()
        self.assertIsNone(reference())


class Generators(InProcess):
    def test_only_the_time_that_it_runs_is_its_own(self):
        @kp.profile
        def load():
            with kp.named_profile("file"):
                for i in range(2):
                    time.sleep(0.002)
                    yield i

        self.assertTrue(inspect.isgeneratorfunction(load))
        with kp.named_profile("loop"):
            for _ in load():
                with kp.named_profile("use"):
                    time.sleep(0.01)
        self.assertEqual(counts(), {"loop": 1, "loop.load": 1, "loop.load.file": 1, "loop.use": 2})
        loop = kp.profiler.get_node("loop")
        self.assertGreater(loop.children["load"].total_time, 0.0039)
        self.assertLess(loop.children["load"].total_time, loop.total_time - 0.0199)

    def test_a_call_is_the_sum_of_its_stretches(self):
        clock = Clock()
        profiler = kp.Profiler(clock)

        @kp.pprofile(profiler)
        def load(items):
            with profiler.profile("file"):
                for _ in range(items):
                    clock.now += 1
                    yield
            clock.now += 0.5

        for items in 2, 4:
            for _ in load(items):
                clock.now += 100
        self.assertEqual([(node.count, node.total_time, node.min_time, node.max_time)
                          for node in profiler.snapshot()], [(2, 7, 2.5, 4.5), (2, 6, 2, 4)])

    def test_time_counts_at_once_where_it_ran_and_the_call_where_it_began(self):
        clock = Clock()
        profiler = kp.Profiler(clock)

        @kp.pprofile(profiler)
        def batches():
            while True:
                clock.now += 1
                yield

        def figures():
            saved = pickle.loads(pickle.dumps(profiler.snapshot()))
            return {node.path: (node.count, node.total_time, node.max_time) for node in saved
                    if node.name == "batches"}

        generator = batches()
        for name in "train", "train", "test":
            with profiler.profile(name):
                next(generator)
        self.assertEqual(figures(), {"train.batches": (0, 2, None), "test.batches": (0, 1, None)})
        generator.close()
        self.assertEqual(figures(), {"train.batches": (1, 2, 3), "test.batches": (0, 1, None)})

    def test_it_may_end_on_another_thread_or_by_an_exception(self):
        @kp.profile
        def fails():
            yield
            time.sleep(0.002)
            yield
            raise KeyError

        generator = fails()
        next(generator)
        thread = threading.Thread(target=next, args=[generator])
        thread.start()
        thread.join()
        self.assertRaises(KeyError, next, generator)
        node = kp.profiler.get_node("fails")
        self.assertEqual((node.count, len(node.slowest)), (1, 1))
        self.assertGreater(node.mean_time, 0.0019)
        self.assertAlmostEqual(node.mean_time, node.total_time, delta=1e-8)

    def test_a_slow_call_counts_it_once_among_its_parts(self):
        @kp.profile
        def rows():
            for row in range(4):
                with kp.named_profile("read"):
                    time.sleep(0.003)
                time.sleep(0.003)
                yield row

        @kp.profile
        def batches():
            yield from rows()

        with kp.named_profile("request"):
            list(batches())
        nodes = json.loads(kp.snapshot().render("json"))["nodes"]
        names = {node["id"]: node["name"] for node in nodes}
        self.assertEqual({names[part["id"]]: part["count"]
                          for part in nodes[0]["slowest"][0]["inside"]},
                         {"batches": 1, "rows": 1, "read": 4})

    def test_send_throw_close_and_return(self):
        log = []

        @kp.profile
        def echo():
            try:
                log.append((yield 1))
                yield 2
            except KeyError:
                return "caught"
            finally:
                log.append("end")

        generator = echo()
        self.assertEqual((next(generator), generator.send("sent")), (1, 2))
        with self.assertRaises(StopIteration) as stop:
            generator.throw(KeyError())
        self.assertEqual(stop.exception.value, "caught")
        generator = echo()
        next(generator)
        generator.close()
        self.assertEqual(log, ["sent", "end", "end"])

    def test_an_item_is_not_kept_alive(self):
        generator = kp.profile(lambda: (yield Model()))()
        self.assertIsNone(weakref.ref(next(generator))())


class Coroutines(InProcess):
    def test_a_call_lasts_through_its_awaits(self):
        @kp.profile
        async def fetch(x):
            await asyncio.sleep(0.005)
            return add(x)

        self.assertTrue(inspect.iscoroutinefunction(fetch))
        self.assertEqual(asyncio.run(fetch(1)), 3)
        self.assertEqual(counts(), {"fetch": 1, "fetch.add": 1})
        self.assertGreater(kp.profiler.get_node("fetch").total_time, 0.004)

    def test_async_generators(self):
        log, kept = [], []

        @kp.profile
        async def rows():
            try:
                for i in range(2):
                    await asyncio.sleep(0)
                    yield i
            finally:
                await asyncio.sleep(0)
                log.append("end")

        async def main():
            asyncio.get_running_loop().set_exception_handler(lambda _, error: log.append(error))
            async for row in rows():
                log.append(add(row))
            # The event loop closes this one as it shuts down.
            kept.append(rows())
            await kept[0].__anext__()

        self.assertTrue(inspect.isasyncgenfunction(rows))
        asyncio.run(main())
        self.assertEqual(log, [2, 3, "end", "end"])
        self.assertEqual(counts(), {"rows": 2, "add": 2})


if __name__ == "__main__":
    unittest.main()
