import json
import sys

import pytest

from sapience_ros.cli.main import main


@pytest.fixture
def sapience(tmp_path, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["sapience", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        output, errors = capsys.readouterr()
        return errors if ended.value.code else json.loads(output) if "--json" in arguments else output

    monkeypatch.chdir(tmp_path)
    return run
