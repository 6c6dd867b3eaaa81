"""A rough first policy by imitation: wait until the person nears an edge, then aim ahead of them.

From random weights PPO loses nearly every walker, and learns little from that.
"""

import torch
from torch.nn import functional

from wisecam_training.agent import rows_of
from wisecam_training.env import TrackingEnv
from wisecam_training.features import outlook
from wisecam_training.networks import WiseCamAgent


def imitate(agent: WiseCamAgent, env: TrackingEnv, seed: int, steps: int) -> None:
    optimizer = torch.optim.Adam(agent.actor.parameters(), 2e-3)
    observations, _ = env.reset(seed=seed)
    rounds = max(steps // env.num_envs, 1)
    for done in range(rounds):
        inputs = agent.prepare({name: torch.from_numpy(array) for name, array in observations.items()})
        margin, pace = outlook(inputs["summary"])
        chance, lead = torch.sigmoid(-8 * margin - 1), 0.7 * torch.tanh(0.7 * pace)
        optimizer.param_groups[0]["lr"] = 2e-3 * (1 - done / rounds)
        for rows in torch.randperm(env.num_envs).tensor_split(4):
            urge, aim = agent.actor.decide(rows_of(inputs, rows))
            timing = functional.binary_cross_entropy_with_logits(urge, chance[rows])
            optimizer.zero_grad()
            (timing + ((0.1 + chance[rows]) * (aim - lead[rows]) ** 2).mean()).backward()
            optimizer.step()
        command = torch.bernoulli(chance) * (inputs["origin"] + lead * inputs["unit"])
        observations = env.step(command.numpy())[0]
