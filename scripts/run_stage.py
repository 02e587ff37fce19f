"""Run one job: `run_stage.py STAGE STAMP OUTPUT...`. A stage is a module in parc/workflow/stages/."""

from parc.workflow.runner import main

if __name__ == "__main__":
    main()
