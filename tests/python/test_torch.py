"""joulemark.torch. Its layers launch kernels of known power on the simulated GPU."""

import copy
import ctypes
import pickle
import random
import threading
import unittest

import joulemark
from case import Case, calls, needs

try:
    import torch
    from joulemark.torch import bench_layers, mark
    from torch import nn
except ImportError:
    raise unittest.SkipTest("torch is not installed") from None


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear, self.relu = nn.Linear(4, 4), nn.ReLU(inplace=True)

    def forward(self, x):
        return self.relu(self.linear(x * 2)) + x


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([Block(), Block()])

    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        return {"loss": x.sum()}


def tree(root, count=1):
    below = [f"/blocks.{n}{part}" for n in "01" for part in ("", "/linear", "/relu")]
    return dict.fromkeys([root + path for path in ("", *below)], count)


class Marking(Case):
    def test_forward_and_backward_have_the_same_tree(self):
        model, x = Model(), torch.randn(2, 4)
        plain = copy.deepcopy(model)
        mark(model)
        with mark(model):
            for _ in range(2):
                with joulemark.region("f"):
                    loss = model(x)["loss"]
                with joulemark.region("b"):
                    loss.backward()
                plain(x)["loss"].backward()
        model(x)
        trees = tree("f/Model", 2) | tree("b/Model backward", 2)
        self.assertEqual(calls(), {"f": 2, "b": 2, **trees})
        for marked, unmarked in zip(model.parameters(), plain.parameters()):
            self.assertTrue(torch.equal(marked.grad, unmarked.grad))

    def test_a_backward_pass_on_another_thread_goes_under_the_waiting_one(self):
        model = Model()
        mark(model, "net", depth=1)
        loss = model(torch.randn(2, 4))["loss"]
        with joulemark.region("b"):
            thread = threading.Thread(target=loss.backward)
            thread.start()
            thread.join()
        self.assertIn("b/net backward/blocks.1", calls())
        self.assertNotIn("net/blocks.1/linear", calls())

    def test_failures_leave_nothing_open(self):
        def fail(*_):
            raise failure

        model, x = Model(), torch.randn(2, 4)
        mark(model)
        with model.blocks[1].linear.register_forward_pre_hook(fail):
            for failure in (KeyError, KeyboardInterrupt):
                with self.assertRaises(failure), joulemark.region("step"):
                    model(x)
            self.assertRaises(KeyboardInterrupt, model, x)
        failure = KeyError
        model.blocks[1].linear.weight.register_hook(fail)
        with self.assertRaises(KeyError), joulemark.region("step"):
            model(x)["loss"].backward()
        self.assertFalse([path for path in calls() if path.count("Model") > 1])

    def test_checkpoints_copies_and_compiling(self):
        from torch.utils.checkpoint import checkpoint

        model, x = Model(), torch.randn(2, 4, requires_grad=True)
        mark(model)
        for is_reentrant in (True, False):
            checkpoint(lambda x: model(x)["loss"], x, use_reentrant=is_reentrant).backward()
        self.assertEqual(sum(n for path, n in calls().items() if path.endswith("Model")), 4)
        joulemark.reset()
        with torch.no_grad():
            pickle.loads(pickle.dumps(copy.deepcopy(model)))(x)
            with self.assertWarnsRegex(UserWarning, "not measured"):
                torch.compile(model, backend="eager", fullgraph=True)(x)
        self.assertEqual(calls(), tree("Model"))


class Kernel(nn.Module):
    def __init__(self, seconds, watts):
        super().__init__()
        self.seconds, self.watts = seconds, watts

    def forward(self, x):
        ctypes.CDLL("libcuda.so.1").sim_cuda_launch(
            *map(ctypes.c_double, (self.seconds, self.watts))
        )
        return x


class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(8, 4, max_norm=0.1)
        self.rest = nn.Sequential(nn.BatchNorm1d(4), nn.Dropout(), nn.ReLU(inplace=True))
        self.log = []

    def forward(self, x):
        self.log.append(random.random())
        self.last = x
        return self.rest(self.embed(x))


QUICK = {"meter": "time", "max_seconds": 0.01}


class Replaying(Case):
    def test_each_layer_gets_its_own_energy(self):
        printed = self.run_script(f"""
            import ctypes, sys
            sys.path.insert(0, {__file__.rpartition("/")[0]!r})
            from test_torch import *
            ctypes.CDLL("libcuda.so.1").sim_cuda_use_device(0)
            model = nn.Sequential(Kernel(0.02, 600), Kernel(0.03, 200), Kernel(0.02, 600))
            layers = bench_layers(model, torch.ones(1), meter="gpu")
            print(layers.replays, *(float(layer.joules) for layer in layers))
            """)
        replays, *joules = map(float, printed.stdout.split())
        self.assertEqual((replays, len(joules)), (3, 4))
        for measured, truth in zip(joules, (30, 12, 6, 12)):
            # A loaded machine is slow to notice a kernel's end, and the card idles meanwhile.
            self.assertAlmostEqual(measured / truth, 1, delta=0.15)

    def test_all_state_is_left_as_it_was(self):
        model, x = Stateful(), torch.arange(8)
        model.embed.weight.grad = gradient = torch.ones(8, 4)
        mark(model)
        state = copy.deepcopy(model.state_dict())
        seeds = torch.get_rng_state(), random.getstate()
        layers = bench_layers(model, lambda: model(x).sum().backward(), backward=True, **QUICK)
        for key, value in model.state_dict().items():
            self.assertTrue(torch.equal(value, state[key]), key)
        self.assertIs(model.embed.weight.grad, gradient)
        self.assertEqual((gradient.sum(), model.rest[0].weight.grad), (32, None))
        self.assertTrue(torch.equal(torch.get_rng_state(), seeds[0]))
        self.assertEqual(random.getstate(), seeds[1])
        self.assertEqual((model.log, hasattr(model, "last"), calls()), ([], False, {}))
        self.assertTrue(all(layer.backward_seconds > 0 for layer in layers))
        self.assertIsNone(layers["rest.2"].joules.value)
        self.assertIn("    rest.2", str(layers))

    def test_an_argument_that_is_changed_in_place_is_fresh_each_time(self):
        seen = set()

        class Adding(nn.Module):
            def forward(self, x):
                seen.add((x.sum().item(), x.stride()))
                return x.add_(1)

        x = torch.zeros(4, 6)[:, ::2]
        bench_layers(Adding(), x, **QUICK)
        self.assertEqual((seen, x.sum()), ({(0, (6, 2))}, 0))

    @needs("transformers")
    def test_a_cache_does_not_grow_and_equal_blocks_are_replayed_once(self):
        from transformers import Cache, GPT2Config, GPT2LMHeadModel

        config = GPT2Config(n_layer=4, n_embd=8, n_head=2, vocab_size=16, n_positions=8)
        model = GPT2LMHeadModel(config).eval()
        lengths = set()

        def note_length(module, args, kwargs, outputs):
            (cache,) = [each for each in (*args, *kwargs.values()) if isinstance(each, Cache)]
            lengths.add(cache.get_seq_length())

        model.transformer.h[0].attn.register_forward_hook(note_length, with_kwargs=True)
        with torch.inference_mode():
            layers = bench_layers(model, {"input_ids": torch.arange(5)[None]}, depth=2, **QUICK)
        self.assertEqual(lengths, {5})
        self.assertEqual(layers["transformer.h.1"].seconds, layers["transformer.h.3"].seconds)
        self.assertLess(layers.replays, len(layers))


if __name__ == "__main__":
    unittest.main()
