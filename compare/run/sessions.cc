#include "ulpscope/compare/run/sessions.h"

#include "ulpscope/compare/run/trial.h"

namespace ulpscope {

Sessions open_sessions(const Inventory& inventory, std::span<const std::string> selectors,
                       Deadlines deadlines, Run& run, std::vector<Result>& lost) {
  if (selectors.empty()) {
    const std::string phase(name(Action::list));
    for (const BrokenDriver& driver : inventory.broken) {
      lost.push_back({phase, std::string(kDriverSubject), driver.library,
                      driver.timed_out ? Status::timeout : Status::crash, driver.reason, phase});
    }
  }
  Sessions sessions;
  if (inventory.devices.empty() && !lost.empty()) return sessions;
  for (const Device& device : select_devices(inventory, selectors)) {
    sessions.emplace_back(device, deadlines);
    run.devices.push_back(record_of(device));
  }
  return sessions;
}

void close_sessions(Sessions& sessions, std::vector<Result>& results) {
  for (Session& session : sessions) {
    try {
      session.close();
    } catch (const WorkerLost& lost) {
      record_loss(lost,
                  results.emplace_back(Result{std::string(name(Action::close)),
                                              std::string(kDriverSubject), session.device().name}));
    }
  }
}

}  // namespace ulpscope
