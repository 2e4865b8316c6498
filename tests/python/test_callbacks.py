"""The callbacks, in the real trainers. The simulated GPU idles at 75 W."""

import csv
import time
import unittest

from case import Case, needs

STEP, STEPS = 0.05, 80


class Callbacks(Case):
    def check(self, logs, callback):
        self.assertGreaterEqual(len(logs), 2)
        for log in logs:
            self.assertAlmostEqual(float(log["energy/watts"]), 75, delta=4)
            self.assertGreater(float(log["energy/joules_per_step"]), 70 * STEP)
        self.assertAlmostEqual(float(logs[-1]["energy/joules"]), callback.joules.value)
        self.assertGreater(callback.joules, 70 * STEP * STEPS)

    @needs("transformers")
    @needs("accelerate")
    def test_the_trainer_of_transformers(self):
        import torch
        from joulemark.transformers import EnergyCallback
        from transformers import Trainer, TrainerCallback, TrainingArguments

        class Model(torch.nn.Linear):
            def forward(self, input_ids):
                time.sleep(STEP)
                return {"loss": super().forward(input_ids.float()).sum()}

        class Logger(TrainerCallback):
            def on_log(self, args, state, control, logs, **kwargs):
                logged.append(dict(logs))

        logged, callback = [], EnergyCallback("gpu", min_seconds=0.2)
        arguments = TrainingArguments(
            self.directory,
            max_steps=STEPS,
            per_device_train_batch_size=1,
            logging_steps=2,
            save_strategy="no",
            use_cpu=True,
            disable_tqdm=True,
            include_num_input_tokens_seen=True,
        )
        data = [{"input_ids": torch.arange(4)}] * STEPS
        trainer = Trainer(
            Model(4, 1), arguments, train_dataset=data, callbacks=[Logger(), callback]
        )
        trainer.train()
        logs = [log for log in logged if "energy/watts" in log]
        self.check(logs, callback)
        self.assertEqual(logs[-1]["energy/last_step"], STEPS)
        self.assertAlmostEqual(
            logs[0]["energy/joules_per_step"] / logs[0]["energy/joules_per_token"], 4
        )
        self.assertEqual(trainer.state.log_history[-1]["energy/joules"], callback.joules.value)

    @needs("lightning")
    def test_lightning(self):
        import lightning
        import torch
        from joulemark.lightning import EnergyCallback

        class Model(lightning.LightningModule):
            def __init__(self):
                super().__init__()
                self.linear = torch.nn.Linear(4, 1)

            def training_step(self, batch):
                time.sleep(STEP)
                return self.linear(batch).sum()

            def configure_optimizers(self):
                return torch.optim.SGD(self.parameters(), 0.1)

        callback = EnergyCallback("gpu", min_seconds=0.2)
        logger = lightning.pytorch.loggers.CSVLogger(self.directory)
        lightning.Trainer(
            max_epochs=2,
            accelerator="cpu",
            logger=logger,
            callbacks=[callback],
            enable_checkpointing=False,
            enable_progress_bar=False,
        ).fit(Model(), torch.utils.data.DataLoader(torch.ones(STEPS // 2, 4)))
        with open(f"{logger.log_dir}/metrics.csv") as file:
            logs = list(csv.DictReader(file))
        self.check(logs, callback)
        self.assertEqual(int(logs[-1]["step"]), STEPS - 1)


if __name__ == "__main__":
    unittest.main()
