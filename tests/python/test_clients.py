"""With real packages that users combine joulemark with. A test skips if its own is absent."""

import asyncio
import unittest

import joulemark
from case import Case, calls, needs


class Clients(Case):
    @needs("aiohttp")
    def test_a_server(self):
        from aiohttp import test_utils, web

        @joulemark.region("request")
        async def handle(request):
            with joulemark.region(request.match_info["name"]):
                await asyncio.sleep(0.05)
            return web.Response(text="done")

        async def main():
            application = web.Application()
            application.router.add_get("/{name}", handle)
            with joulemark.region("start"):
                client = test_utils.TestClient(test_utils.TestServer(application))
                await client.start_server()
            replies = await asyncio.gather(*(client.get(f"/{name}") for name in "ab" * 4))
            await client.close()
            return [reply.status for reply in replies]

        self.assertEqual(asyncio.run(main()), [200] * 8)
        self.assertEqual(calls(), {"start": 1, "request": 8, "request/a": 4, "request/b": 4})

    @needs("pandas")
    def test_a_dataframe(self):
        with joulemark.region("a"), joulemark.region("b"):
            joulemark.work("token", 4)
        result = joulemark.result()
        row = result.to_dataframe().set_index("path").loc["a/b"]
        self.assertEqual(row["joules_uncertainty"], result["a/b"].energy["total"].uncertainty)
        self.assertEqual(row["work_token"], 4)
        self.assertEqual(list(result.to_dataframe("names")["name"]), ["a", "b"])
        self.assertTrue(result.to_dataframe("kernels").empty)

    @needs("IPython")
    def test_the_cell_magic(self):
        printed = self.run_script(
            """
            from IPython.core.interactiveshell import InteractiveShell
            shell = InteractiveShell.instance()
            shell.run_cell("%load_ext joulemark\\nimport joulemark").raise_error()
            for _ in range(2):
                shell.run_cell("%%joulemark r\\nwith joulemark.region('a'): x = 1").raise_error()
            kept = shell.user_ns["r"]
            shown = shell.display_formatter.format(kept)[0]["text/html"]
            print(kept["a"].calls, shell.user_ns["x"], "<table>" in shown)
            """,
            IPYTHONDIR=str(self.directory),
        )
        self.assertTrue(printed.stdout.endswith("1 1 True\n"), printed.stdout)


if __name__ == "__main__":
    unittest.main()
