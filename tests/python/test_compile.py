"""Regions inside torch.compile."""

import unittest
import warnings

import joulemark
from case import Case, calls, needs


@needs("torch")
class Compiling(Case):
    def graphs_of(self, function, **options):
        import torch

        graphs = []

        def backend(graph, inputs):
            graphs.append([node.target for node in graph.graph.nodes if "call" in node.op])
            return graph

        torch.compiler.reset()
        compiled, x = torch.compile(function, backend=backend, **options), torch.ones(3)
        with warnings.catch_warnings(record=True) as self.warned:
            warnings.simplefilter("always")
            with joulemark.region("around"):
                results = [compiled(x), compiled(x)]
        self.assertTrue(torch.equal(results[1], x.sin().cos()))
        return graphs

    def test_every_form_leaves_one_whole_graph(self):
        import torch

        kept = joulemark.region("kept")

        def by_name(x):
            with joulemark.region("a"), joulemark.region(f"layer {1}"):
                return x.sin().cos()

        def by_object(x):
            with kept:
                return x.sin().cos()

        class Decorated(torch.nn.Module):
            @joulemark.region("forward")
            def forward(self, x):
                return x.sin().cos()

        @joulemark.region
        def steps(x):
            yield x.sin()

        for function in (by_name, by_object, Decorated(), lambda x: list(steps(x))[0].cos()):
            self.assertEqual(self.graphs_of(function, fullgraph=True), [["sin", "cos"]])
            self.assertTrue(any("not measured" in str(each.message) for each in self.warned))
        self.assertEqual(calls(), {"around": 4})

    def test_a_break_inside_one_compiles_both_halves_and_work_is_counted(self):
        kept = joulemark.region("kept")

        def broken(x):
            with joulemark.region("a"), kept:
                x = x.sin()
                joulemark.work("token", 3)
                return x.cos()

        self.assertEqual(self.graphs_of(broken), [["sin"], ["cos"]])
        self.assertEqual(joulemark.result()["around"].work, {"token": 6})

    def test_joulemark_may_be_imported_last(self):
        self.run_script("""
            import torch._dynamo, joulemark

            @torch.compile(backend="eager", fullgraph=True)
            def f(x):
                with joulemark.region("a"):
                    return x + 1

            assert f(torch.ones(1)) == 2
            """)


if __name__ == "__main__":
    unittest.main()
