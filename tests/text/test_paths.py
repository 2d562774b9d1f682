import pytest

from greplica_git.text.paths import is_product, role, stem


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("src/server.c", "source"),
        ("src/latest.py", "source"),
        ("src/contest.go", "source"),
        ("src/testing.py", "source"),
        ("src/history.go", "source"),
        ("app/docs/render.py", "source"),
        ("app/external/client.py", "source"),
        ("src/Request.java", "source"),
        ("pkg/pods/manager.go", "source"),
        ("api/spec/parser.go", "source"),
        ("stats/dist/weighted.go", "source"),
        ("src/dist/normal.js", "source"),
        ("web/dist/index.js", "generated"),
        ("dist/src/index.d.ts", "generated"),
        ("dist/index.html", "generated"),
        ("specs/checkout.md", "doc"),
        ("ios/Pods/Alamofire/Request.swift", "generated"),
        ("spec/support/login.rb", "test"),
        ("src/cache_test.go", "test"),
        ("src/CacheTest.java", "test"),
        ("src/cache.spec.ts", "test"),
        ("test_cache.py", "test"),
        ("pkg/__tests__/data.json", "test"),
        ("Shop.Tests/Cart.cs", "test"),
        ("README.md", "doc"),
        ("CHANGES", "doc"),
        ("docs/conf.py", "doc"),
        ("man/man1/tool.1", "doc"),
        ("Cargo.lock", "generated"),
        ("web/pnpm-lock.yaml", "generated"),
        ("deps/lua/lapi.c", "generated"),
        ("static/app.min.js", "generated"),
        ("tests/__snapshots__/a.snap", "generated"),
        ("package.json", "other"),
        ("Makefile", "other"),
        (".c", "other"),
    ],
)
def test_role(path, expected):
    assert role(path) == expected


def test_samples_and_tool_settings_are_not_the_product():
    aside = ["examples/a.py", "pkg/template-vue/main.js", "vite.config.ts", ".ci/run.sh"]
    assert not any(map(is_product, aside))
    assert all(map(is_product, ["src/config.ts", "src/main/java/com/example/App.java"]))


def test_a_file_shares_its_stem_with_its_header_and_tests():
    names = ["a/cart.c", "cart.h", "test_cart.py", "cart_test.go", "cart.spec.ts"]
    assert set(map(stem, names)) == {"cart"}
