from streamlit.testing.v1 import AppTest


def test_a_compilation_that_starts_in_a_worker_thread_is_announced_on_the_page():
    def script():
        from concurrent.futures import ThreadPoolExecutor

        from streamlit.runtime.scriptrunner import get_script_run_ctx

        from shapewright.workbench.app import _say_compiling

        with ThreadPoolExecutor(1) as pool:
            pool.submit(_say_compiling, get_script_run_ctx()).result()

    (toast,) = AppTest.from_function(script, default_timeout=60).run().toast
    assert "compiling" in toast.value
