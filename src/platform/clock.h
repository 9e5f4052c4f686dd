/* Time, for measuring how long something took. */
#ifndef CLP_PLATFORM_CLOCK_H
#define CLP_PLATFORM_CLOCK_H

double clp_now_ms(void);

#endif
