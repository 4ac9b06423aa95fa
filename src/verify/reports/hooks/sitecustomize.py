"""Records the results of pytest and unittest for proctor. Python loads this as it starts.

It prints nothing and imports neither runner. The format is described in ../records.ts.
"""
import os
import sys

HOOKS = os.path.dirname(os.path.abspath(__file__))
MAX_MESSAGE = 4000


class Record:
    """One run of a runner. Runners that its tests start, here or in a child, are not recorded."""

    current = None

    def __init__(self, runner):
        import json
        import time

        self.encode = json.JSONEncoder().encode
        self.pid = os.getpid()
        name = "%d-%d.jsonl" % (time.time() * 1000, self.pid)
        # Opened now, since tests may replace `open` or the whole file system.
        self.file = open(os.path.join(HOOKS, "..", "records", name), "a", buffering=1)
        self.write(runner=runner)
        self.hidden = hide_hooks()
        Record.current = self

    def write(self, **event):
        if os.getpid() == self.pid:
            self.file.write(self.encode(event) + "\n")

    def test(self, name, file, status, message=""):
        if len(message) > MAX_MESSAGE:
            message = message[: MAX_MESSAGE // 2] + "\n...\n" + message[-MAX_MESSAGE // 2 :]
        self.write(name=name, file=file, status=status, message=message)

    def end(self, complete):
        self.write(complete=bool(complete))
        self.file.close()
        os.environ.update(self.hidden)
        Record.current = None


def hide_hooks():
    """Takes the hooks out of the environment, and returns the values that it replaced."""
    before = {name: os.environ.get(name, "") for name in ("PATH", "PYTHONPATH", "NODE_OPTIONS")}
    before = {name: value for name, value in before.items() if HOOKS in value}
    for name, value in before.items():
        if name == "NODE_OPTIONS":
            value = value.replace('--require "%s/node.cjs"' % HOOKS, "").strip()
        else:
            value = ":".join(part for part in value.split(":") if not part.startswith(HOOKS))
        if value:
            os.environ[name] = value
        else:
            del os.environ[name]
    return before


def narrowed(tests, file_of):
    """The tests in the files that an experiment is narrowed to, or all if none is in those."""
    import json

    listing = os.path.join(HOOKS, "only.json")
    if not os.path.exists(listing):
        return tests
    with open(listing, encoding="utf-8") as file:
        files = set(json.load(file)["files"])
    return [test for test in tests if file_of(test) in files] or tests


class PytestPlugin:
    def __init__(self, config):
        self.config = config
        self.record = Record("pytest")
        self.finished = set()
        self.complete = True
        config.add_cleanup(lambda: self.record.end(self.complete))

    def report(self, report, status):
        file, _, name = report.nodeid.partition("::")
        root = getattr(self.config, "rootpath", None) or self.config.rootdir
        message = self.explain(report) if status == "failed" else ""
        self.record.test(name, os.path.join(str(root), file), status, message)

    @staticmethod
    def explain(report):
        """The assertion and its place, without the source that pytest lists around it."""
        crash = getattr(report.longrepr, "reprcrash", None)
        if crash is None:
            return str(report.longrepr)
        entries = report.longrepr.reprtraceback.reprentries
        places = [getattr(entry, "reprfileloc", None) for entry in entries]
        lines = ["%s:%s" % (place.path, place.lineno) for place in filter(None, places)]
        return "\n".join([crash.message] + lines[-3:])

    def pytest_sessionstart(self):
        self.complete = False

    def pytest_collection_modifyitems(self, items):
        items[:] = narrowed(items, lambda item: str(getattr(item, "path", None) or item.fspath))

    def pytest_collectreport(self, report):
        if not report.passed:
            self.report(report, report.outcome)

    def pytest_runtest_logreport(self, report):
        if report.failed or report.skipped:
            self.report(report, report.outcome)
        elif report.passed and report.when == "call":
            self.report(report, "skipped" if hasattr(report, "wasxfail") else "passed")
        if report.when == "teardown":
            self.finished.add(report.nodeid)

    def pytest_sessionfinish(self, session, exitstatus):
        interrupted = exitstatus in (2, 3)
        ran_all = len(self.finished) >= session.testscollected or self.config.option.collectonly
        self.complete = ran_all and not interrupted


def hook_pytest(module):
    get_config = module.get_config

    def get_recorded_config(*args, **kwargs):
        config = get_config(*args, **kwargs)
        if Record.current is None:
            config.pluginmanager.register(PytestPlugin(config), "proctor")
        return config

    module.get_config = get_recorded_config


class UnittestListener:
    """Listens to the result object of one suite, whichever runner made it."""

    STATUSES = {
        "addSuccess": "passed",
        "addFailure": "failed",
        "addError": "failed",
        "addUnexpectedSuccess": "failed",
        "addSubTest": "failed",
        "addSkip": "skipped",
        "addExpectedFailure": "skipped",
    }

    def __init__(self, record, suite, result):
        self.record = record
        self.planned = dict(self.tests_in(suite))
        self.waiting = set(self.planned)
        self.methods = [method for method in self.STATUSES if hasattr(result, method)]
        for method in self.methods:
            setattr(result, method, self.listen(method, getattr(result, method)))

    def tests_in(self, suite):
        for test in getattr(suite, "_tests", ()):
            if hasattr(test, "_tests"):
                yield from self.tests_in(test)
            elif hasattr(test, "id"):
                yield test.id(), self.file_of(test)

    @staticmethod
    def file_of(test):
        file = getattr(sys.modules.get(type(test).__module__), "__file__", None)
        return file and os.path.abspath(file)

    def listen(self, method, original):
        def listener(test, *args, **kwargs):
            error = args[-1] if args and isinstance(args[-1], tuple) else None
            if self.record is Record.current and (method != "addSubTest" or error):
                message = self.explain(error) if error else ""
                if method == "addSubTest":
                    message = "%s\n%s" % (args[0], message)
                # A skipped subtest is passed in place of its test.
                is_subtest = type(test).__name__ == "_SubTest"
                self.report(test.test_case if is_subtest else test, self.STATUSES[method], message)
            return original(test, *args, **kwargs)

        return listener

    def report(self, test, status, message):
        name = test.id()
        self.waiting.discard(name)
        if type(test).__module__ == "unittest.loader":
            # It stands for a module that did not load.
            file = os.path.abspath(test._testMethodName.replace(".", "/") + ".py")
            return self.record.test("", file, status, message)
        if type(test).__name__ != "_ErrorHolder":
            return self.record.test(name, self.file_of(test), status, message)
        # "setUpClass (module.Class)" decides for every test in that class.
        scope = name.partition("(")[2].rstrip(")") + "."
        for each in [each for each in self.planned if each.startswith(scope)] or [name]:
            self.waiting.discard(each)
            self.record.test(each, self.planned.get(each), status, message)

    @staticmethod
    def explain(error):
        import traceback

        kind, value, trace = error
        frames = [
            "%s:%s: %s\n" % (frame.filename, frame.lineno, frame.line)
            for frame in traceback.extract_tb(trace)
            if os.path.basename(os.path.dirname(frame.filename)) != "unittest"
        ]
        return "".join(traceback.format_exception_only(kind, value) + frames[-3:])


def narrow_suite(suite):
    def leaves(test):
        inner = getattr(test, "_tests", None)
        return [test] if inner is None else [leaf for each in inner for leaf in leaves(each)]

    tests = leaves(suite)
    # A module that did not load stays, so that the run still fails.
    unloaded = [test for test in tests if type(test).__module__ == "unittest.loader"]
    wanted = narrowed(tests, UnittestListener.file_of)
    if len(wanted) < len(tests):
        suite._tests = wanted + unloaded


def hook_unittest(unittest):
    run_suite = unittest.TestSuite.run
    init_parsers = unittest.TestProgram._initArgParsers
    loading = []

    # This is called before the tests are imported, which may already end the process.
    def begin(program):
        if Record.current is None and not {"-h", "--help"} & set(sys.argv):
            loading.append(Record("unittest"))
        return init_parsers(program)

    def run(suite, result, *args, **kwargs):
        if Record.current is not None and not loading:
            return run_suite(suite, result, *args, **kwargs)
        record = loading.pop() if loading else Record("unittest")
        narrow_suite(suite)
        listener = UnittestListener(record, suite, result)
        complete = False
        try:
            outcome = run_suite(suite, result, *args, **kwargs)
            complete = not (getattr(result, "shouldStop", False) and listener.waiting)
            return outcome
        finally:
            for method in listener.methods:
                vars(result).pop(method, None)
            record.end(complete)

    unittest.TestProgram._initArgParsers = begin
    unittest.TestSuite.run = run


class AfterImport:
    """An import finder that hooks a runner as soon as its module has loaded."""

    hooks = {"unittest": hook_unittest, "_pytest.config": hook_pytest}

    def find_spec(self, name, path=None, target=None):
        if name not in self.hooks:
            return None
        import importlib.machinery

        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec is None or not isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            return None
        execute = spec.loader.exec_module

        def exec_module(module):
            execute(module)
            try:
                self.hooks[name](module)
            except AttributeError:
                pass  # Some other module of that name.

        spec.loader.exec_module = exec_module
        return spec


def load_next():
    """Loads the sitecustomize that this one hides, if there is one."""
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != HOOKS]
    this = sys.modules.pop("sitecustomize", None)
    try:
        import sitecustomize  # noqa: F401
    except ImportError as error:
        if getattr(error, "name", None) != "sitecustomize":
            raise
    finally:
        if this is not None:
            sys.modules.setdefault("sitecustomize", this)


sys.meta_path.insert(0, AfterImport())
load_next()
