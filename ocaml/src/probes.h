/* Tells the timer and the alarms what the collector is doing. */
#pragma once

/* Chains the runtime's timing hooks. The wrappers, which see what hooks miss, need no call. */
void gcblame_probes_install(void);
