"""Run by torchrun: `gatepilot train bc_con`, after which each rank leaves the weights that it ended with."""

import os
import sys
from pathlib import Path

from gatepilot_bringup.cli import main
from gatepilot_learning.paper import recipe
from gatepilot_learning.training.loop import save_weights

if __name__ == "__main__":
    folder, write_model = Path(sys.argv[1]), recipe.write_model

    def keep_and_write(network, *others):
        save_weights(folder / f"rank_{os.environ['RANK']}.safetensors", network.state_dict())
        write_model(network, *others)

    recipe.write_model = keep_and_write
    sys.exit(main(["train", "bc_con", "--effort=0.002", f"--out={folder}"]))
