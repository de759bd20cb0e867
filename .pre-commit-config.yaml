repos:
  - repo: local
    hooks:
      - id: spillgate
        name: spillgate
        entry: .venv/bin/spillgate hook
        language: system
        always_run: true
        require_serial: true
