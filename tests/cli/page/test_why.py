"""The profiles for why.test.mjs."""

from pages import FIXTURES, MARKUP, PageTest, main


class Why(PageTest):
    def test_why(self):
        server = self.load(FIXTURES / "version-2-server.json")
        server["nodes"][0]["slowest"][1]["tag"] = MARKUP
        self.save("server.json", server)
        self.use_in_chromium("why.test.mjs", "server")


if __name__ == "__main__":
    main()
