# Stable-Baselines3 settings, as tuned for RL Baselines3 Zoo (DLR-RM, MIT licence).
# A `falling` setting goes linearly to zero over `budget` steps.
# The Zoo has no entry for the built-in robots. They take those of its most similar task, with
# normalised observations.
ppo:
  CartPole-v1: {envs: 8, budget: 100000, n_steps: 32, batch_size: 256, gae_lambda: 0.8, gamma: 0.98,
    n_epochs: 20, falling: {learning_rate: 0.001, clip_range: 0.2}}
  Pendulum-v1: &ppo {envs: 4, n_steps: 1024, gamma: 0.9, learning_rate: 0.001, use_sde: true,
    sde_sample_freq: 4}
  Acrobot-v1: {envs: 16, normalise: all, n_steps: 256, gae_lambda: 0.94, n_epochs: 4}
  MountainCar-v0: {envs: 16, normalise: all, n_steps: 16, gae_lambda: 0.98, n_epochs: 4}
  MountainCarContinuous-v0: {normalise: all, batch_size: 256, n_steps: 8, gamma: 0.9999,
    learning_rate: 7.77e-5, ent_coef: 0.00429, clip_range: 0.1, gae_lambda: 0.9, max_grad_norm: 5,
    vf_coef: 0.19, use_sde: true, policy_kwargs: {log_std_init: -3.29, ortho_init: false}}
  reacher: &reacher {normalise: all, batch_size: 32, n_steps: 512, gamma: 0.9,
    learning_rate: 0.000104019, ent_coef: 7.52585e-8, clip_range: 0.3, n_epochs: 5, gae_lambda: 1.0,
    max_grad_norm: 0.9, vf_coef: 0.950368}
  reacher6: *reacher
  line_follower: {<<: *ppo, normalise: observations}
  arena: {<<: *ppo, normalise: observations}
dqn:
  CartPole-v1: {budget: 50000, learning_rate: 0.0023, batch_size: 64, buffer_size: 100000,
    learning_starts: 1000, target_update_interval: 10, train_freq: 256, gradient_steps: 128,
    exploration_fraction: 0.16, exploration_final_eps: 0.04, policy_kwargs: {net_arch: [256, 256]}}
  Acrobot-v1: &dqn {budget: 100000, learning_rate: 0.00063, batch_size: 128, buffer_size: 50000,
    learning_starts: 0, target_update_interval: 250, train_freq: 4, gradient_steps: -1,
    exploration_fraction: 0.12, exploration_final_eps: 0.1, policy_kwargs: {net_arch: [256, 256]}}
  MountainCar-v0: {budget: 120000, learning_rate: 0.004, batch_size: 128, buffer_size: 10000,
    learning_starts: 1000, gamma: 0.98, target_update_interval: 600, train_freq: 16,
    gradient_steps: 8, exploration_fraction: 0.2, exploration_final_eps: 0.07,
    policy_kwargs: {net_arch: [256, 256]}}
  arena: {<<: *dqn, normalise: observations, levels: 3}
sac:
  Pendulum-v1: &sac {learning_rate: 0.001}
  MountainCarContinuous-v0: {buffer_size: 50000, batch_size: 512, ent_coef: 0.1, train_freq: 32,
    gradient_steps: 32, gamma: 0.9999, tau: 0.01, learning_starts: 0, use_sde: true,
    policy_kwargs: {log_std_init: -3.67, net_arch: [64, 64]}}
  reacher: {<<: *sac, normalise: observations}
  reacher6: {<<: *sac, normalise: observations}
  arena: {<<: *sac, normalise: observations}
